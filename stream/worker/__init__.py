"""The Faust worker, which runs an engine for each partition."""
