"""The daemon's hold on a radio: starting one, and speaking to it."""
