"""The arena's operations, apart from HTTP. Each function is one or two database transactions."""
