"""What text in a symbol font looks like. In Wingdings the letter "þ" is a ticked box, and in Symbol "m" is "μ"."""

_FONTS = {name.lower(): name for name in ("Symbol", "Webdings", "Wingdings", "Wingdings 2", "Wingdings 3")}
_PRIVATE = 0xF000  # Office may add this to a symbol's code.
# The exact signs are rare ones, which few fonts and few readers know.
_PLAINER = str.maketrans("🞎🞏□❑❒◻🗹🗷⌧🗵🗸🗶🗴", "☐☐☐☐☐☐☑☒☒☒✓✗✗")


def in_font(text: str, font: str | None) -> str:
    """The text as it is seen in this font."""
    if not (name := _FONTS.get((font or "").lower())):
        return text
    from mammoth.docx.dingbats import dingbats

    codes = (ord(char) - _PRIVATE if is_private(char) else ord(char) for char in text)
    return "".join(
        chr(dingbats.get((name, code), ord(char))) for code, char in zip(codes, text, strict=True)
    ).translate(_PLAINER)


def is_private(char: str) -> bool:
    """Whether a character means something only in its own font."""
    return _PRIVATE <= ord(char) <= _PRIVATE + 0xFF


def symbol(code: int, font: str | None) -> str:
    """A symbol that is given by its code. One whose look is unknown stays a private character."""
    return in_font(chr(code if code > 0xFF else code + _PRIVATE), font)
