"""Search, stats, journeys across builds, suites and retention: all that concerns many sessions at once."""
