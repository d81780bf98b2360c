"""A catalog, for a person to read."""

from pathlib import Path

from errands.catalog.catalog import Catalog
from errands.catalog.money import figure
from errands.catalog.summary import summary
from errands.cli.display import display_for
from errands.cli.terminal import count, line, print_json, shell_word
from errands.core.codec import JsonObject
from errands.core.registry import installed_kinds

_MAX_NAMES = 40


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
    for kind in installed_kinds().values():
        display_for(kind).show_catalog(info)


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
    for key, heading in (("shown", "Shown to agents"), ("kept_out", "Kept out")):
        if names := info.get(key):
            more = f" and {len(names) - _MAX_NAMES:,} more, which --json lists" if len(names) > _MAX_NAMES else ""
            line(f"{heading}: {', '.join(name[:60] for name in names[:_MAX_NAMES])}{more}")
    if info.get("shown"):
        line(("To move a column, import again with --map ignore=COLUMN or --map show=COLUMN.", "dim"))
    line(f"Digest: {info['digest']}")
