"""Blocks for users' own flowgraphs, each with its description for GNU Radio Companion."""
