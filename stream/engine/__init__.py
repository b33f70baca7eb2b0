"""The engine: a core that decodes and tracks, and the stages that it then runs."""
