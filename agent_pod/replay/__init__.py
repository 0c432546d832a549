"""Recording what a model did, and doing it again without one."""
