"""Making suites."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from errands.api.keywords import chosen, compose_fields, model_fields, require_taken, showing
from errands.core.composing import compose_suite
from errands.core.kind import Kind
from errands.core.options import parse_options
from errands.core.registry import DEFAULT_KIND, find_kind, installed_kinds
from errands.core.storage import PathLike, require_vacant
from errands.core.suite import Suite, code_path
from errands.runs.suites import as_suite

Paths: TypeAlias = Sequence[PathLike] | PathLike


@showing(name for kind in installed_kinds().values() for name in compose_fields(kind))
def compose(
    n: int | None = None,
    seed: int = 0,
    *,
    kind: type[Kind] | Kind | PathLike = DEFAULT_KIND,
    check: Paths = (),
    base_url: str | None = None,
    out: PathLike | None = None,
    **options: Any,
) -> Suite:
    """Make a suite of `n` tasks that are proven solvable. With `out`, it is also saved there.

    `kind` is an installed kind's name, a Python file, or a subclass of `Kind`. `check` names files of your own
    checks. The other keywords are the kind's options, which `errands compose --help` describes.
    """
    like = options["like"] = as_suite(options["like"]) if options.get("like") is not None else None
    definition = like.definition if like and kind == DEFAULT_KIND else find_kind(kind)
    keywords = chosen({"n": n, "seed": seed, "base_url": base_url, **options})
    require_taken("compose", definition, keywords, compose_fields, model_fields)
    with definition.own_code("checking the options"):
        parsed = parse_options(definition.options, keywords)
    if out is not None:
        require_vacant(Path(out))
    suite = compose_suite(definition, parsed)
    if like:
        like.require_checks()
        suite = suite.with_checks(code_path(like.folder, each) if like.folder else each.origin for each in like.checks)
    suite = suite.with_checks(as_paths(check))
    if out is not None:
        suite.save(out)
    return suite


def as_paths(given: Paths) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(each) for each in given]
