"""A closed race, published so that anyone can work it out again."""
