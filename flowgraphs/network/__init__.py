"""Users' packets over the link: cut into frames, authenticated, retried and put in order."""
