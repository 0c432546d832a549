"""Accessibility and visual checks. They are all made by code, and imported only by a run that asks for one."""
