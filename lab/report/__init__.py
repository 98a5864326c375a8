"""`cogradio report`: a run log as one HTML page."""
