"""The Gittins index, and the policies that rank by it."""
