"""The live view: the screen out to people, and their touches back."""
