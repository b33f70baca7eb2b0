"""What a match adds up to: its totals, and the report."""
