"""The `harness` agent: it plans, works, writes an answer, verifies and repairs."""
