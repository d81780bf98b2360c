"""Pieces of a one-line message: other people's text made safe to quote, and a count with its noun."""


def defused(text: str) -> str:
    """With a space in place of each line break, escape code and other character that does not print."""
    return "".join(char if char.isprintable() else " " for char in text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
