"""From a task and a ledger to a verdict."""
