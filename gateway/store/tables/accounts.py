"""People, their sign-ins and keys, and the outbox."""
