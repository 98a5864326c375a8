"""IP over a link of two nodes."""
