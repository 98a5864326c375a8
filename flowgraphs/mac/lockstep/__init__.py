"""The slots of `loopback` and `file`: one frame and its feedback, with no latency."""
