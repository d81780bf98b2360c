"""`errands catalog`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from errands.cli import options
from errands.core.options import given

app = typer.Typer(help="Bring in a store's catalog, or look at one.", rich_markup_mode=None)
Out = Annotated[Path, Option(metavar="DIR", help="The new catalog folder.")]


@app.command("import")
def import_(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="An export or a table, in one file or several.")],
    out: Out,
    currency: options.Currency = None,
    category: options.Category = None,
    decimal: options.DecimalMark = None,
    columns: options.Map = None,
    json: options.Json = False,
) -> None:
    """Read a store's export into a catalog folder.

    It may be from Shopify, WooCommerce, Magento, Google Merchant or ShoppingBench, or any CSV, TSV, xlsx, JSON, JSONL
    or Parquet table. The fields are id, title, brand, category, price, currency, sku, stock, description and options.

    \b
    Example:
      errands catalog import products_export.csv --currency EUR --out catalog
    """
    from errands.catalog.sources import import_catalog
    from errands.cli.catalog_text import show_new_catalog

    catalog = import_catalog(files, out, currency=currency, category=category, decimal=decimal, columns=columns or ())
    show_new_catalog(catalog, out, as_json=json)


@app.command()
def info(
    catalog: Annotated[
        Path | None, Argument(metavar="CATALOG", help="A catalog folder or an export. Default: the built-in catalog.")
    ] = None,
    currency: options.Currency = None,
    category: options.Category = None,
    decimal: options.DecimalMark = None,
    columns: options.Map = None,
    json: options.Json = False,
) -> None:
    """Show a catalog's categories, attributes and task families.

    \b
    Example:
      errands catalog info catalog
    """
    from errands.catalog.sources import open_catalog
    from errands.cli.catalog_text import show_info
    from errands.cli.terminal import print_json
    from errands.kinds.shop.catalog_info import catalog_info

    opened = open_catalog(catalog, currency=currency, category=category, decimal=decimal, columns=columns or ())
    (print_json if json else show_info)(catalog_info(opened))


@app.command()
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

    show_new_catalog(sample_catalog(out, seed=seed, **given(size=size)), out, as_json=json)
