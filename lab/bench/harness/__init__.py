"""What the benchmarks share: timing, results, and the processes that they start."""
