"""`cogradio ctl`: its socket, its commands and live changes."""
