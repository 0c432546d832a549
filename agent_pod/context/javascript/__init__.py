"""Runs the JavaScript of Maestro flows, and of a journey's `expression`."""
