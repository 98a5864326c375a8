"""How well spectrum access learns and protects."""
