"""Highlights: choosing the best moments, and writing them as an edit list or a video."""
