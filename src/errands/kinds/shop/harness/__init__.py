"""The harness in a shop."""
