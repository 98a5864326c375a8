"""The energy detector: power by frequency, and by channel."""
