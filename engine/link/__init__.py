"""Link adaptation after Volos: which method to send the next frame with."""
