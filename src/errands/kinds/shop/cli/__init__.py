"""Shop results at the terminal, and playing a task there."""
