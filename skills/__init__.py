"""All that is said to a model."""
