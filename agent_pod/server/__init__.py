"""One device, served to other agents and to people."""
