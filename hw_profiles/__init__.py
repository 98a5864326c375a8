"""One YAML file for each radio, and the reader that configs share with them."""
