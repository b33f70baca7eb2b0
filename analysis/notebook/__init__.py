"""`pitchpulse.value`, and what it gives: tables, moments and plots."""
