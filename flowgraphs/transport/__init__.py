"""The ZeroMQ protocol between a radio and its daemon, and the stream for listeners."""
