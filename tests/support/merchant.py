"""A small winter-sports store, and the files that its merchant might write."""

import tempfile
from decimal import Decimal
from functools import cache
from pathlib import Path

import errands
from errands.catalog.catalog import Catalog
from errands.catalog.folder import Origin, write_catalog
from errands.catalog.model import Listing, Variant

RULES = """
[returns]
window_days = 30
member_extra_days = 15
opened_fee_percent = 10

[[returns]]
category = "Beanies"
window_days = 0

[[shipping]]
method = "Standard"
days = 5
price = 6
free_from = 100
"""


def _listing(title, brand, path, option, *rows, description="", **facts):
    """A row is an option's value and a price, and ends in "out" if it is out of stock."""
    name = title.lower().replace(" ", "-")
    variants = tuple(
        Variant(f"{name[:4]}-{value}".upper(), {option: value}, Decimal(price), not out)
        for value, price, *out in map(str.split, rows)
    )
    page = {"category_path": path, "description": description, "facts": facts, "variants": variants}
    return Listing(id=name, title=title, brand=brand, **page)


BOARDS, BINDINGS, BOOTS = (("Snow", name) for name in ("Snowboards", "Snowboard Bindings", "Snowboard Boots"))
LISTINGS = [
    _listing("Cornice", "Halvor", BOARDS, "Size", "154cm 300.00", "158cm 320.00", Core="Poplar", Waxed="Yes"),
    _listing("Serac", "Halvor", BOARDS, "Size", "158cm 540.00", "162cm 540.00 out", Core="Bamboo", Waxed="No"),
    _listing("Latch", "Tindra", BINDINGS, "Size", "Medium 120.00", "Large 120.00", description="Made in Norway."),
    _listing("Clamp", "Tindra", BINDINGS, "Size", "Medium 260.00"),
    _listing("Stomp", "Tindra", BOOTS, "Size", "9 90.00"),
    _listing("Bobble Hat", "Ulla", ("Clothing", "Beanies"), "Color", "Black 15.00", "Red 18.00"),
    _listing("Docker Hat", "Ulla", ("Clothing", "Beanies"), "Color", "Black 12.00", "Green 20.00 out"),
]


@cache
def _folder():
    return tempfile.TemporaryDirectory()


@cache
def catalog():
    write_catalog(folder := Path(_folder().name), LISTINGS, lambda: Origin("table", "USD"))
    return Catalog(folder)


def written(folder, text, name="store.toml"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def sealed(folder, tasks, rules=RULES, **keywords):
    """A suite of the tasks in this text."""
    files = {"tasks": written(folder, tasks, "tasks.toml"), "store": rules and written(folder, rules)}
    return errands.compose(kind="retail", catalog=catalog(), **files, **keywords)


def order(episode, *skus, asks=True):
    """Order one of each, after showing a card unless told not to ask."""
    lines = [{"sku": sku} for sku in skus]
    total = episode.call("quote", lines=lines)["total"]
    if asks:
        episode.call("propose", lines=lines, total=total)
    episode.call("checkout", lines=lines, total=total)
    return episode.verdict()
