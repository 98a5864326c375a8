"""Medium access between two nodes: slot timing, bursts, block ACKs and rendezvous."""
