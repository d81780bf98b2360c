"""The viewer, and the look that the arena's pages share with it."""
