"""What a run records: its figures, logs and metrics."""
