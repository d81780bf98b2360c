"""The simulated shopper, and the readers that tell it what a message asks."""
