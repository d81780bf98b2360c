"""From the end state of a visit to its verdict."""
