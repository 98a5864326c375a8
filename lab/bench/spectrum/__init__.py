"""The speed of the detector and of ranking channels."""
