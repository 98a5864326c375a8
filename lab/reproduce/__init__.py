"""`cogradio reproduce`: our figures beside those of Volos, and the theorems of Zhao."""
