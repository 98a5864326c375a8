"""How well the link policies choose."""
