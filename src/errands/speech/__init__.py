"""Reading what an assistant says to a customer: what a message asks, and what it claims."""
