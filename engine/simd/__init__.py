"""Compiling numba kernels, and the vector types that they use."""
