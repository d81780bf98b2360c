"""Making retail tasks, and certifying each."""
