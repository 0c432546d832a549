"""The fleet in the database: its reconciler, its routes, and its screens."""
