"""One file for each kind of task: `draw` makes a sample, and `solve` is its reference solution."""
