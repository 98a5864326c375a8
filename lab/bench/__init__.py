"""`cogradio bench`: ours beside a peer, in one run."""
