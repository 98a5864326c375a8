"""A node: transmitter, receiver and energy detector, taking turns on one device."""
