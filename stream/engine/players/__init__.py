"""The players stage: pass options, contributions, best spots, pitch control and reasons."""
