"""The page of `tapproof studio`."""
