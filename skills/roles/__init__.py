"""Each role: its prompt (.md) and the type of its answer (.py)."""
