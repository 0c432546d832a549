"""The REST routes for sessions, suites and blobs, and what holds for every route: errors, limits, headers."""
