"""What the fronts must find again on any replica."""
