"""Chromium as a touch phone."""
