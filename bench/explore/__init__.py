"""Seeds crashes in apps that others wrote, and counts how many `tapproof explore` and two monkeys find."""
