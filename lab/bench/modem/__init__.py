"""The modem's speed and sensitivity."""
