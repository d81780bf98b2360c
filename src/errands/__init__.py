"""Test, run and rank AI agents that do errands for people."""
