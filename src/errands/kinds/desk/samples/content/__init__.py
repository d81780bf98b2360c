"""Deliverables of any format, read into one data model, and ways to find things in it."""
