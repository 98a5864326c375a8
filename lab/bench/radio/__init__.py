"""The speed of a whole radio and its sockets."""
