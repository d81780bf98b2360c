"""Composing a race's tasks from its secret seed. Anyone can repeat it once the seed is revealed."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from errands.arena.rules import Terms
from errands.catalog.catalog import Catalog
from errands.catalog.suite import CatalogSuite
from errands.core.composing import compose_suite
from errands.core.errors import InputError
from errands.core.options import parse_options
from errands.core.registry import kind_for_reading
from errands.core.suite import Suite
from errands.runs.suites import load_suite

SEED_BYTES = 32
RaceSuite: TypeAlias = CatalogSuite[Any]


def raceable(suite: Suite) -> RaceSuite:
    if not isinstance(suite, CatalogSuite):
        raise InputError(f"an arena races on tasks about a catalog, and {suite.kind} tasks are not")
    return suite


def load_raceable(folder: Path) -> RaceSuite:
    return raceable(load_suite(folder))


def commitment(seed: str, terms: Terms) -> str:
    """Binds the operator to the seed, given in hexadecimal, and to all else that decides the cohort."""
    return _hash(
        "errands arena commitment 1",
        f"seed {seed}",
        f"catalog {terms.catalog}",
        f"composer {terms.composer_version}",
        f"tasks {terms.tasks}",
        f"difficulty {terms.difficulty}",
        f"validators {terms.validators}",
        *(f"excluded {digest}" for digest in sorted(terms.excluded)),
    )


def cohort_seed(seed: str, frozen: Iterable[str]) -> int:
    """The frozen files' digests go in, so that even one who knows the secret cannot write an agent for the cohort."""
    return int(_hash("errands arena cohort 1", f"seed {seed}", *(f"entry {digest}" for digest in sorted(frozen))), 16)


def compose_cohort(
    seed: str, terms: Terms, frozen: Iterable[str], catalog: Catalog, excluded: Sequence[RaceSuite]
) -> RaceSuite:
    """The race's tasks. None shares its request, predicates or answers with a task in `excluded`."""
    if terms.composer_version != (kind := kind_for_reading(terms.kind)).composer_version:
        raise InputError(
            f"the race is bound to composer version {terms.composer_version}, and this release has "
            f"{kind.composer_version}; cancel it and open another, or use the release of Errands that opened it"
        )
    if catalog.digest != terms.catalog or {suite.digest for suite in excluded} != set(terms.excluded):
        raise InputError("the catalog or the excluded suites are not those in the race's terms; restore them")
    chosen = {"n": terms.tasks, "seed": cohort_seed(seed, frozen), "difficulty": terms.difficulty}
    options = parse_options(kind.options, chosen | {"catalog": catalog, "disjoint_from": [*excluded]})
    suite = raceable(compose_suite(kind, options))
    del suite.settings["seed"]  # It is worth as much as the answers, and is short enough to be passed on unnoticed.
    return suite


def _hash(*lines: str) -> str:
    """Of plain lines, so that `printf` and `sha256sum` can check it."""
    return hashlib.sha256("".join(f"{line}\n" for line in lines).encode()).hexdigest()
