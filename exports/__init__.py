"""The engine's messages as files: JSON lines, CSV, Parquet and Sportscode XML."""
