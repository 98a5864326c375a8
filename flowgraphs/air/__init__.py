"""The simulated world between two nodes."""
