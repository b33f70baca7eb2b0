"""A provider's live feed, from a socket or a growing file, into the frames topic."""
