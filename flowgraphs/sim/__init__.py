"""The simulated world, and the radios that run in it: `loopback`, `air`, `model` and `file`."""
