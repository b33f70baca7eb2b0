"""What every Kafka client shares: settings, topics and reading a range of offsets."""
