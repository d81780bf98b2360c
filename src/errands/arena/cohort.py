"""From a race's secret to its tasks. Pure, so that anyone can do it again once the secret is revealed."""

import hashlib
from collections.abc import Iterable, Sequence

from errands.arena.rules import Terms
from errands.catalog.catalog import Catalog
from errands.core.errors import InputError
from errands.kinds.shop.compose.composer import COMPOSER_VERSION, compose
from errands.kinds.shop.suite import ShopSuite

SEED_BYTES = 32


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
    seed: str, terms: Terms, frozen: Iterable[str], catalog: Catalog, excluded: Sequence[ShopSuite]
) -> ShopSuite:
    """The race's tasks. None shares its request, predicates or answers with a task in `excluded`."""
    if terms.composer_version != COMPOSER_VERSION:
        raise InputError(
            f"the race is bound to composer version {terms.composer_version}, and this release has "
            f"{COMPOSER_VERSION}; cancel it and open another, or use the release of Errands that opened it"
        )
    if catalog.digest != terms.catalog or {suite.digest for suite in excluded} != set(terms.excluded):
        raise InputError("the catalog or the excluded suites are not those in the race's terms; restore them")
    suite = compose(catalog, terms.tasks, cohort_seed(seed, frozen), terms.difficulty, disjoint_from=excluded)
    del suite.settings["seed"]  # It is worth as much as the answers, and is short enough to be passed on unnoticed.
    return suite


def _hash(*lines: str) -> str:
    """Of plain lines, so that `printf` and `sha256sum` can check it."""
    return hashlib.sha256("".join(f"{line}\n" for line in lines).encode()).hexdigest()
