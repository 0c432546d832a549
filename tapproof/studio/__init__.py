"""`tapproof studio`: a local page on which a journey is recorded, stepped through and mended."""
