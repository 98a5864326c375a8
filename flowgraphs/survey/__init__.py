"""What a recording shows of a band: its noise floor, its bursts and how busy it is."""
