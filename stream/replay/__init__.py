"""Sending match files, or a live feed, to Kafka."""
