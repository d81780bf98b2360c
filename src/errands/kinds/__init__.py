"""The built-in kinds of errand. Nothing outside this package imports one, and none imports another."""
