"""From files and flags to run specs, and from run specs to results on disk."""
