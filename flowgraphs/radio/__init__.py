"""A whole radio, put together from a config: its setup, its station and its server."""
