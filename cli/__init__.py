"""The command line: one thin module for each command. Each imports its work only when run."""
