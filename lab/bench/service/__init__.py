"""What a service's logs and metrics cost."""
