"""What is known of many sessions at once: lists, search, stats, suites, and how long it is all kept."""
