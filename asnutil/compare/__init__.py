"""Finds the rows in which a target differs from its source, while both may be changing."""
