"""`tapproof session`: a process that holds a device, and the short commands that talk to it."""
