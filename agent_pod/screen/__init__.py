"""Reading, comparing and drawing screens, whatever the device."""
