"""An iPhone or iPad, through WebDriverAgent."""
