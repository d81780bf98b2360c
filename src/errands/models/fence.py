"""Marking text in a prompt as data, between tags that the text cannot close."""

import re

from errands.core.codec import digest

TAG = "untrusted_data"


def fence(text: str, tag: str = TAG) -> str:
    """The text between an opening and a closing tag. `tag` is `TAG`, or comes from `unique_tag`."""
    return f"<{tag}>\n{without_tag(text, tag)}\n</{tag}>"


def without_tag(text: str, tag: str = TAG) -> str:
    """The text with a hyphen for the underscore wherever it spells the tag's name."""
    return re.sub(re.escape(tag), lambda found: found[0].replace("_", "-"), text, flags=re.IGNORECASE)


def unique_tag(contents: object) -> str:
    """A tag for texts that must not be changed at all. It holds their hash, so none of them can hold it."""
    return f"data-{digest(contents)[:20]}"
