"""`errands catalog`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from errands.cli import options
from errands.cli.flags import takes

Out = Annotated[Path, Option(metavar="DIR", help="The new catalog folder.")]


@takes("reading_fields")
def import_(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="An export or a table, in one file or several.")],
    out: Out,
    json: options.Json = False,
    **flags: Any,
) -> None:
    """Read a store's export into a catalog folder.

    It may be from Shopify, WooCommerce, Magento, Wix, Squarespace, BigCommerce, PrestaShop, Etsy, Lazada, Google
    Merchant or ShoppingBench, or any CSV, TSV, xlsx, JSON, JSONL or Parquet table.
    The fields are id, title, brand, category, price, currency, sku, stock, description and options.

    \b
    Example:
      errands catalog import products_export.csv --currency EUR --out catalog
    """
    from errands.catalog.sources import import_catalog
    from errands.cli.catalog_text import show_new_catalog

    catalog = import_catalog(files, out, **_reading(flags))
    show_new_catalog(catalog, out, as_json=json)


@takes("reading_fields")
def info(
    catalog: Annotated[
        Path | None, Argument(metavar="CATALOG", help="A catalog folder or an export. Default: the built-in catalog.")
    ] = None,
    json: options.Json = False,
    **flags: Any,
) -> None:
    """Show a catalog's categories, attributes and task families.

    \b
    Example:
      errands catalog info catalog
    """
    from errands.catalog.sources import open_catalog
    from errands.catalog.summary import summary
    from errands.cli.catalog_text import show_info
    from errands.cli.terminal import print_json
    from errands.core.registry import installed_kinds

    opened = open_catalog(catalog, **_reading(flags))
    found = summary(opened) | {"categories": opened.manifest.categories}
    for kind in installed_kinds().values():
        found |= kind.describe_catalog(opened)
    (print_json if json else show_info)(found)


def sample(
    out: Out,
    size: Annotated[int | None, Option(metavar="N", help="How many listings. Default: 5000.")] = None,
    seed: Annotated[int, Option("--seed", metavar="SEED", help="The same seed gives the same listings.")] = 0,
    json: options.Json = False,
) -> None:
    """Generate a synthetic catalog of any size.

    \b
    Example:
      errands catalog sample --size 250000 --out big
    """
    from errands.catalog.sources import sample_catalog
    from errands.cli.catalog_text import show_new_catalog

    show_new_catalog(sample_catalog(out, seed=seed, **({} if size is None else {"size": size})), out, as_json=json)


def _reading(flags: dict[str, Any]) -> dict[str, Any]:
    from errands.catalog.options import CatalogOptions
    from errands.core.options import parse_options

    return parse_options(CatalogOptions, flags).reading


COMMANDS = {"import": import_, "info": info, "sample": sample}
