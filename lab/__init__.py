"""Offline work on the radio and the engine."""
