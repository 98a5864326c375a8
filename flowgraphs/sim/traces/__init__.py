"""Measured channels, read from files."""
