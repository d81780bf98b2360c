"""The simulated shopper, and the parsers that tell it what a message asks."""
