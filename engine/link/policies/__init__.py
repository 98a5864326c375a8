"""The built-in link policies, with a file or a folder for each."""
