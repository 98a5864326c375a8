"""`cogradio compare`: policies on identical channels."""
