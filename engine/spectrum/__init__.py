"""Spectrum access after Zhao: which channels to sense in the next slot."""
