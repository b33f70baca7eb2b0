"""The pass model: how it learns, and how good it is."""
