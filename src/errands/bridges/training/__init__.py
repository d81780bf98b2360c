"""Training on errands: an endless stream of tasks, rollouts, and the adapters for OpenEnv and TRL."""
