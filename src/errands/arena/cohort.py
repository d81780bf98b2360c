"""Composing a race's tasks from its secret seed. Anyone can repeat it once the seed is revealed."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from errands.api.keywords import compose_fields
from errands.arena.rules import FORMAT_1_KIND, Terms
from errands.catalog.catalog import Catalog
from errands.catalog.options import CatalogOptions
from errands.catalog.suite import CatalogSuite
from errands.core.codec import JsonObject, plain
from errands.core.composing import compose_suite
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.core.options import given, option_fields, parse_options
from errands.core.suite import Suite, suite_type

SEED_BYTES = 32


def require_raceable(kind: Kind) -> None:
    if kind.delivers_files:
        raise InputError(
            f"an arena grades by replaying calls, and {kind.name} tasks are graded on files; give another --kind"
        )


def catalog_of(suite: Suite) -> Catalog | None:
    return suite.catalog if isinstance(suite, CatalogSuite) else None


def race_options(kind: Kind, chosen: Mapping[str, object]) -> JsonObject:
    """The kind's own options with their defaults filled in, so that a later default cannot change a cohort."""
    own = {name: field for name, field in compose_fields(kind).items() if name not in option_fields(CatalogOptions)}
    if strange := sorted(chosen.keys() - own.keys()):
        raise InputError(f"a race on {kind.name} tasks has no option {strange[0][:50]!r}; leave it out")
    parsed, options = parse_options(kind.options, chosen), dict[str, object]()
    for name, field in own.items():
        value: Any = parsed
        for part in field.path:
            value = getattr(value, part, None)
        if value is not None:
            if not all(type(each) in (bool, int, float, str) for each in (value if field.is_list else [value])):
                raise InputError(f"a race's terms cannot hold {field.flag}, as nobody else could compose with it")
            options[name] = value
    fields: JsonObject = plain(options)
    return fields


def commitment(seed: str, terms: Terms) -> str:
    """Binds the operator to the seed, given in hexadecimal, and to all else that decides the cohort."""
    is_first = terms.kind == FORMAT_1_KIND and not terms.options
    options = json.dumps(_options(terms), sort_keys=True, separators=(",", ":"))
    return _hash(
        f"errands arena commitment {1 if is_first else 2}",
        f"seed {seed}",
        f"catalog {terms.catalog or 'none'}",
        f"composer {terms.composer_version}",
        f"tasks {terms.tasks}",
        *([f"difficulty {terms.difficulty}"] if is_first else [f"kind {terms.kind}", f"options {options}"]),
        f"validators {terms.validators}",
        *(f"excluded {digest}" for digest in sorted(terms.excluded)),
    )


def cohort_seed(seed: str, frozen: Iterable[str]) -> int:
    """The frozen files' digests go in, so that even one who knows the secret cannot write an agent for the cohort."""
    return int(_hash("errands arena cohort 1", f"seed {seed}", *(f"entry {digest}" for digest in sorted(frozen))), 16)


def compose_cohort(
    seed: str, terms: Terms, frozen: Iterable[str], catalog: Catalog | None, excluded: Sequence[Suite]
) -> Suite:
    """The race's tasks, of which none is in `excluded`. The public suite is among those, and gives the kind."""
    digests = {suite.digest for suite in excluded}
    if not excluded or digests != set(terms.excluded) or (catalog.digest if catalog else None) != terms.catalog:
        raise InputError("the catalog or the excluded suites are not those in the race's terms; restore them")
    if terms.composer_version != (kind := excluded[0].definition).composer_version:
        raise InputError(
            f"the race is bound to composer version {terms.composer_version}, and this release has "
            f"{kind.composer_version}; cancel it and open another, or use the release of Errands that opened it"
        )
    chosen = _options(terms) | {"n": terms.tasks, "seed": cohort_seed(seed, frozen), "catalog": catalog}
    if "disjoint_from" in compose_fields(kind):
        suite = compose_suite(kind, parse_options(kind.options, chosen | {"disjoint_from": [*excluded]}))
    else:
        suite = _without(kind, chosen, {task.id for each in excluded for task in each.tasks})
    suite.settings.pop("seed", None)  # It is worth as much as the answers, and is short enough to pass unnoticed.
    return suite


def _options(terms: Terms) -> JsonObject:
    return terms.options | given(difficulty=terms.difficulty)


def _without(kind: Kind, chosen: JsonObject, disclosed: set[str]) -> Suite:
    """For a kind that cannot be told what to avoid: draw more tasks, until enough of them are new."""
    wanted = drawn = chosen["n"]
    while True:
        suite = compose_suite(kind, parse_options(kind.options, chosen | {"n": drawn}))
        fresh = [task for task in suite.tasks if task.id not in disclosed]
        if len(fresh) == len(suite.tasks):
            return suite
        if kind.compose:
            raise InputError(f"the kind {kind.name} repeats a disclosed task; give it an option disjoint_from")
        if len(fresh) >= wanted:
            return suite_type(kind)(kind, fresh[:wanted], suite.settings | {"n": wanted})
        drawn += wanted - len(fresh)


def _hash(*lines: str) -> str:
    """Of plain lines, so that `printf` and `sha256sum` can check it."""
    return hashlib.sha256("".join(f"{line}\n" for line in lines).encode()).hexdigest()
