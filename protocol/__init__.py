"""Plain data and the seams between the parts."""
