"""What recordings save, and what they survive."""
