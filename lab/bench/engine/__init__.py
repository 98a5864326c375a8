"""The speed of a decision, and of the `model` radio."""
