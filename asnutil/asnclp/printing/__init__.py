"""Prints stored definitions as a script that makes them again."""
