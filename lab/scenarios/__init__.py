"""The scenario suite, which `cogradio compare` runs when given no config."""
