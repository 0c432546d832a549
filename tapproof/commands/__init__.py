"""What each command does. `tapproof.cli` imports one only when it is asked for."""
