"""Other implementations to measure against, and the signals that all sides are given."""
