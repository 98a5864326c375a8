"""`cogradio reproduce`: our figures beside those that Volos published."""
