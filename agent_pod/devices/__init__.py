"""The implementations of `Device`."""
