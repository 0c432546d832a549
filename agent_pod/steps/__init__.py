"""Carrying out plain steps, with no model."""
