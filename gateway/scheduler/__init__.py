"""Gives sessions to devices and sees them through. Any replica may do any of it, and die at any point."""
