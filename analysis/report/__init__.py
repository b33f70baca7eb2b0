"""The match report."""
