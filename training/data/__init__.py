"""Labelled game states, from tables and match files."""
