"""The agent: what a model decides, and what code makes of it."""
