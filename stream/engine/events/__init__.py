"""The events stage: what the tracker saw happen, and what officials say, told as events."""
