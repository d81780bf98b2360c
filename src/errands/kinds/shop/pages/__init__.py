"""What the viewer understands of a shop episode."""
