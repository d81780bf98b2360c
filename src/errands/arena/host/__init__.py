"""What the arena's host does, with no word of HTTP but a refusal's status. Each function is one transaction or two."""
