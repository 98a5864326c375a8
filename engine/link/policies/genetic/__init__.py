"""Population searches as a policy."""
