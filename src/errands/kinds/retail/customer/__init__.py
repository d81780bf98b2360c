"""The customer: what they make of a message or a card, and what they say to it."""
