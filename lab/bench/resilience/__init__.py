"""A service under changes, restarts and faults."""
