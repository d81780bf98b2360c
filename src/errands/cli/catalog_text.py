"""A catalog, for a person to read."""

from pathlib import Path

from errands.catalog.catalog import Catalog
from errands.catalog.money import figure
from errands.cli.terminal import Styled, count, line, print_json, shell_word, table
from errands.core.codec import JsonObject
from errands.kinds.shop.catalog_info import summary

_MAX_ROWS = 40


def show_new_catalog(catalog: Catalog, out: Path, *, as_json: bool) -> None:
    if as_json:
        print_json(summary(catalog))
        return
    _show_summary(summary(catalog))
    line(
        "Next: ",
        (f"errands catalog info {shell_word(out)}", "cyan"),
        " or ",
        (f"errands run --catalog {shell_word(out)}", "cyan"),
    )


def show_info(info: JsonObject) -> None:
    _show_summary(info)
    rows: list[list[Styled]] = [
        [("Category", "bold"), ("Listings", "bold"), ("Attributes to ask about (values)", "bold")]
    ]
    for name, listings in list(info["categories"].items())[:_MAX_ROWS]:
        usable = ", ".join(f"{key} ({len(values)})" for key, values in info["attributes"].get(name, {}).items())
        rows.append([name[:40], f"{listings:,}", usable or ("none", "dim")])
    line()
    table(rows, right=(1,), indent=0)
    if (more := len(info["categories"]) - _MAX_ROWS) > 0:
        line((f"and {more:,} smaller ones, which --json lists", "dim"))
    line()
    line(("Task families: ", "bold"), ", ".join(info["families"]) or "none")
    for family, reason in info["unsupported"].items():
        line(f"No {family} tasks: {reason}.", indent=2)
    if info["advice"]:
        line()
        line(("To make more tasks possible:", "bold"))
    for text in info["advice"]:
        line(text, indent=2)


def _show_summary(info: JsonObject) -> None:
    source = "synthetic" if info["synthetic"] else f"read as {info['format']}"
    line((f"{count(info['listings'], 'listing')} with {count(info['variants'], 'variant')}", "bold"), f", {source}")
    low, high = (figure(info[end], info["currency"]) for end in ("min_price", "max_price"))
    line(f"Prices: {low} to {high} {info['currency']}")
    if unpublished := info.get("unpublished"):
        line(f"Unpublished, and so left out of every suite: {count(unpublished, 'variant')}")
    if info["skipped"]:
        line(
            "Rows skipped: ",
            ", ".join(f"{number:,} {reason.replace('_', ' ')}" for reason, number in info["skipped"].items()),
        )
    line(f"Digest: {info['digest']}")
