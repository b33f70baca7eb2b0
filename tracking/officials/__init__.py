"""A provider's event data, as official events in step with the tracking."""
