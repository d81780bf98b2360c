"""Other people's text, made safe to quote in a one-line message."""


def defused(text: str) -> str:
    """With a space in place of each line break, escape code and other character that does not print."""
    return "".join(char if char.isprintable() else " " for char in text)
