"""The MIMO channel: estimating it, undoing it, steering a beam and judging its quality."""
