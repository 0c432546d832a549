"""Checks that Maestro flows keep their meaning: which ones load, and what verdicts they get."""
