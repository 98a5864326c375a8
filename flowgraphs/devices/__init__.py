"""The `Transceiver` interface, the limits on what a radio sends, and its signal path."""
