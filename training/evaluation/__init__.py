"""Judging value models on matches that they did not see."""
