"""From a catalog and a seed to certified tasks."""
