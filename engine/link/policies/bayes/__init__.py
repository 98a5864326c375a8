"""Volos's Bayes classifiers as a policy."""
