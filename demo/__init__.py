"""`pitchpulse demo`: the whole chain on one machine."""
