"""What is on air, for each match and output. No Kafka and no HTTP."""
