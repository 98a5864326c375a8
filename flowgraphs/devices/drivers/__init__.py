"""One driver for each kind of radio, through its GNU Radio blocks."""
