"""The value networks and how they learn."""
