"""How a page writes its figures. These are the templates' filters, and each writes a dash for None."""

import math
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from errands.core.text import count
from errands.sandbox.rules import size_text

_NONE = "\u2013"


def number(value: float | None, digits: int = 0) -> str:
    return _NONE if value is None else f"{value:,.{digits}f}"


def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if share is None:
        return _NONE
    if 0 < share < 0.01 or 0.99 < share < 1:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"


def dollars(cost: float | None) -> str:
    """A cost, with at least two digits that are not 0."""
    if cost is None:
        return _NONE
    return f"${cost:,.{2 if cost <= 0 else min(max(2, 1 - math.floor(math.log10(cost))), 8)}f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return _NONE
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60:,} h {minutes % 60} min"


def moment(when: datetime | str | float | None) -> str:
    """A time in UTC, from a datetime, ISO 8601 text or seconds since 1970. Other text is left as it is."""
    if not when:
        return _NONE
    try:
        if isinstance(when, str):
            when = datetime.fromisoformat(when)
        time = when if isinstance(when, datetime) else datetime.fromtimestamp(when, UTC)
        time = time.astimezone(UTC) if time.tzinfo else time
    except (ValueError, OverflowError, OSError):
        return str(when)
    return f"{time.day} {time:%b %Y, %H:%M} UTC"


def along(value: float, low: float = 0.0, high: float = 1.0) -> str:
    """Where a value lies on an axis, as an SVG length."""
    return f"{min(max((value - low) / ((high - low) or 1), 0.0), 1.0):.2%}"


FILTERS: dict[str, Callable[..., Any]] = {
    "along": along,
    "counted": count,
    "dollars": dollars,
    "duration": duration,
    "moment": moment,
    "number": number,
    "percent": percent,
    "size": size_text,
}
