"""One device and its agent."""
