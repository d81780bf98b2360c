"""What a merchant gives the retail kind: their store's rules, its reviews, and tasks of their own."""
