"""Base classes that several policies share."""
