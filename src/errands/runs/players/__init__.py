"""The ways in which an agent is run. Each slot of a run has one player."""
