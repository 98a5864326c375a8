"""The radio: modem, node, devices, GNU Radio blocks, and the protocol that it offers."""
