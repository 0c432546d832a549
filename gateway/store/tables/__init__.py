"""Every table. Importing this package makes them all known to `Row.metadata`."""

from gateway.store.tables import accounts, devices, farm, fronts, history, sessions, suites

__all__ = ["accounts", "devices", "farm", "fronts", "history", "sessions", "suites"]
