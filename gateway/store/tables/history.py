"""Counts and a word index, so that stats and search need not read every session."""
