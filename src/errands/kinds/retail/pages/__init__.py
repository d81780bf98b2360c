"""Retail in the viewer."""
