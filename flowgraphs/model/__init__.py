"""The modem as formulas: its measured curves, the oracle, and the `model` radio."""
