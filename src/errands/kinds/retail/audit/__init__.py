"""The audit of a retail suite: routines that serve blindly, and the reference play with one fault."""
