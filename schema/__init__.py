"""What goes into and comes out of Kafka and match files. It needs msgspec alone."""
