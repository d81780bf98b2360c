"""Deliverables of any format, opened into one shape, and ways to find things in it."""
