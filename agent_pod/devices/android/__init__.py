"""An Android phone or TV, reached through an adb server."""
