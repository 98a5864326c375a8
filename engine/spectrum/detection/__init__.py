"""Telling a busy channel from an idle one: thresholds, sensing time and the noise floor."""
