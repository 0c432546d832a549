from tests.people import visit

__all__ = ["visit"]
