"""A claim restated as plain checks: a model takes it apart, code makes sure that nothing was lost, and decides."""
