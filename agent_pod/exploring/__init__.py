"""Explores an app with no test to follow, and breaks a journey's actions to see whether it notices."""
