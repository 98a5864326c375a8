"""The daemon: config, the cognition cycle, and what watches it. It never imports GNU Radio."""
