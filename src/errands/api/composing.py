"""Making suites."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from errands.catalog.sources import open_catalog
from errands.core.errors import InputError, unknown
from errands.core.extras import needs_extra
from errands.core.limits import require_counts
from errands.core.options import given
from errands.core.progress import progress
from errands.core.protocols import Suite
from errands.core.storage import PathLike, require_vacant
from errands.kinds.shop.compose import composer
from errands.kinds.shop.compose.handwritten import seal_tasks
from errands.kinds.shop.suite import ShopSuite, catalog_beside
from errands.models.client import ModelClient
from errands.models.endpoints import resolve_endpoint
from errands.runs.suites import LOADERS, as_suite

log = logging.getLogger(__name__)


def compose(
    n: int | None = None,
    seed: int = 0,
    *,
    kind: str = "shop",
    catalog: PathLike | None = None,
    currency: str | None = None,
    category: str | None = None,
    decimal: str | None = None,
    map: Sequence[str] | str | None = None,
    difficulty: str | None = None,
    families: Sequence[str] | str | None = None,
    disjoint_from: Sequence[Suite | PathLike] | Suite | PathLike = (),
    tasks: PathLike | None = None,
    writer: str | None = None,
    base_url: str | None = None,
    out: PathLike | None = None,
) -> Suite:
    """Make a suite of `n` certified tasks, or seal the hand-written ones in the file `tasks`.

    `catalog` is a catalog folder or a store's export; without it the built-in catalog is used. `writer` is a model that
    rewords the shopper's lines. No task shares its predicates or its answers with a suite in `disjoint_from`.
    With `out`, the suite is also saved there. By default there are 90 shop tasks, or two desk tasks from each template.
    `currency`, `category`, `decimal` and `map` (each "FIELD=COLUMN") say how to read an export.
    """
    if kind not in LOADERS:
        raise unknown("kind", kind, LOADERS)
    require_counts(n=n)
    names = [families] if isinstance(families, str) else families
    wanted = None if names is None else [name.strip() for each in names for name in each.split(",")]
    reading = given(currency=currency, category=category, decimal=decimal)
    columns = [map] if isinstance(map, str) else map or ()
    if kind == "desk":
        shop_only = given(catalog=catalog, **reading, map=map, difficulty=difficulty, tasks=tasks, writer=writer)
        if flags := [f"--{name}" for name in shop_only] + ["--disjoint-from"] * bool(disjoint_from):
            raise InputError(f"only shop tasks take {', '.join(flags)}; leave that out")
        return _compose_desk(n, seed, wanted, out)
    if tasks is not None:
        idle = {"-n": n, "--seed": seed, "--difficulty": difficulty, "--families": wanted, "--writer": writer}
        if flags := [flag for flag, value in (idle | {"--disjoint-from": disjoint_from}).items() if value]:
            raise InputError(f"--tasks seals tasks as they are written; leave out {', '.join(flags)}")
        catalog = catalog or catalog_beside(Path(tasks))
    n, difficulty = 90 if n is None else n, "standard" if difficulty is None else difficulty
    composer.check_options(n, seed, difficulty, wanted)
    is_many = isinstance(disjoint_from, Sequence) and not isinstance(disjoint_from, str)
    others: Any = disjoint_from if is_many else [disjoint_from]
    avoided = [shop_suite(each, "--disjoint-from") for each in others]
    if out is not None:
        require_vacant(Path(out))
    with ExitStack() as stack:
        chat = (
            stack.enter_context(ModelClient(resolve_endpoint(writer, base_url), on_retry=log.warning))
            if writer
            else None
        )
        opened = open_catalog(catalog, columns=columns, **reading)
        if tasks is not None:
            suite = seal_tasks(Path(tasks), opened)
        else:
            advance = stack.enter_context(progress("Composing", n))
            suite = composer.compose(opened, n, seed, difficulty, wanted, advance, writer=chat, disjoint_from=avoided)
    if out is not None:
        suite.save(out)
    return suite


def shop_suite(suite: Suite | PathLike, purpose: str) -> ShopSuite:
    loaded = as_suite(suite)
    if not isinstance(loaded, ShopSuite):
        raise InputError(f"{suite} is not a shop suite, and {purpose} takes no other; make one with `errands compose`")
    return loaded


def _compose_desk(n: int | None, seed: int, families: Sequence[str] | None, out: PathLike | None) -> Suite:
    with needs_extra("desk", "composing desk tasks"):
        from errands.kinds.desk.samples import FAMILIES, compose_desk

        if out is not None:
            require_vacant(Path(out))
        suite = compose_desk(2 * len(families or FAMILIES) if n is None else n, seed, families)
    if out is not None:
        suite.save(out)
    return suite
