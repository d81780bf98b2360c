"""The shop task: its model, its rules and its validation."""
