"""The OFDM modem: bytes to samples and back, with no GNU Radio."""
