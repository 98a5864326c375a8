"""The speed of the commands."""
