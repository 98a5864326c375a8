"""Real radios: their settings, the limits on what they send, and their signal path."""
