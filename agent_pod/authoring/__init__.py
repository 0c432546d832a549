"""Helps a person to write steps: it records what they do, and offers names and checks. It needs only a `Screen`."""
