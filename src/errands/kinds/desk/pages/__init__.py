"""What the viewer understands of a desk episode."""
