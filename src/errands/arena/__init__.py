"""The arena: an open competition that anyone can host."""
