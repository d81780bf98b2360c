"""What Shopify's CSV and JSON have in common, so that both give the same listings."""

from collections.abc import Sequence

from errands.catalog.importers.shopify_columns import WORDS


def named_options(names: Sequence[str], variants: Sequence[Sequence[str]]) -> list[dict[str, str]]:
    """Each variant's values under the names of the options that the product really has."""
    real: dict[int, str] = {}
    for slot, given in enumerate(names):
        name = given or f"Option {slot + 1}"
        values = {values[slot] for values in variants}
        if name.casefold() == WORDS.placeholder_option:
            name = WORDS.renamed_placeholder if len(values) > 1 else ""
        elif len(values) == 1 and min(values).casefold() in ("", WORDS.placeholder_value):
            name = ""
        if name:
            real[slot] = f"{name} {slot + 1}" if name in real.values() else name
    return [{name: values[slot] for slot, name in real.items() if values[slot]} for values in variants]
