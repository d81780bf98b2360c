"""The commitment, and the cohort that follows from the seed."""

import hashlib

import pytest
from msgspec.structs import replace

from errands.arena.cohort import cohort_seed, commitment, compose_cohort
from errands.arena.rules import Conditions, Terms
from errands.core.errors import InputError
from errands.kinds.shop.audit.overlap import overlap_of
from errands.kinds.shop.compose.composer import COMPOSER_VERSION, compose

SEED = "5a" * 32
FROZEN = ["b" * 64, "a" * 64]


@pytest.fixture
def terms(public_suite):
    return Terms(
        tasks=4,
        difficulty="standard",
        validators=3,
        catalog=public_suite.catalog.digest,
        composer_version=COMPOSER_VERSION,
        excluded=(public_suite.digest,),
        conditions=Conditions(),
    )


def test_the_commitment_is_the_hash_of_the_documented_lines(terms):
    text = (
        f"errands arena commitment 1\nseed {SEED}\ncatalog {terms.catalog}\ncomposer {COMPOSER_VERSION}\n"
        "tasks 4\ndifficulty standard\nvalidators 3\nexcluded a\nexcluded b\n"
    )
    assert commitment(SEED, replace(terms, excluded=("b", "a"))) == hashlib.sha256(text.encode()).hexdigest()


def test_every_bit_of_the_seed_reaches_the_commitment_and_the_composer(terms):
    seeds = [SEED, *(f"{int(SEED, 16) ^ 1 << bit:064x}" for bit in range(256))]
    assert len({commitment(seed, terms) for seed in seeds}) == 257
    assert len({cohort_seed(seed, FROZEN) for seed in seeds}) == 257
    assert max(cohort_seed(seed, FROZEN) for seed in seeds).bit_length() == 256


def test_the_composer_uses_the_whole_of_a_long_seed(public_suite):
    """If it kept 32 or 64 bits, an agent could find the seed by composing until it met its own request."""
    seeds = [1 << 255 | 1 << bit for bit in (0, 70, 140, 254)] + [1 << 255]
    assert len({compose(public_suite.catalog, 1, seed).digest for seed in seeds}) == len(seeds)


def test_the_cohort_follows_from_the_seed_and_the_frozen_files_and_holds_neither(terms, public_suite):
    def cohort(frozen):
        return compose_cohort(SEED, terms, frozen, public_suite.catalog, [public_suite])

    first = cohort(FROZEN)
    assert first.digest == cohort(FROZEN[::-1]).digest != cohort(FROZEN[:1]).digest
    assert "seed" not in first.settings


def test_a_cohort_shares_nothing_with_an_excluded_suite_even_on_the_same_seed(terms, public_suite):
    earlier = compose_cohort(SEED, terms, FROZEN, public_suite.catalog, [public_suite])
    later = replace(terms, excluded=(public_suite.digest, earlier.digest))
    again = compose_cohort(SEED, later, FROZEN, public_suite.catalog, [public_suite, earlier])
    assert overlap_of(earlier, again) == {"catalog": 1, "request": 0, "predicates": 0, "answers": 0}


@pytest.mark.parametrize(
    ("change", "saying"),
    [({"composer_version": 1}, "composer version 1"), ({"catalog": "0"}, "catalog"), ({"excluded": ()}, "excluded")],
)
def test_a_cohort_is_composed_only_from_what_the_terms_name(terms, public_suite, change, saying):
    with pytest.raises(InputError, match=saying):
        compose_cohort(SEED, replace(terms, **change), FROZEN, public_suite.catalog, [public_suite])
