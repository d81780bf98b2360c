"""From several votes to one finding on each criterion."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from errands.runs.delivery import Mark


class Majority(NamedTuple):
    marks: tuple[Mark, ...]  # Each with the reasoning of the first vote on the winning side.
    agreement: float  # The share of votes on the winning side, as a mean over the criteria.
    votes: int


def majority(votes: Sequence[Sequence[Mark]], wanted: int) -> Majority | None:
    """The majority of the first `wanted` votes, and of one more if they tie. None if there are too few."""
    for counted in (wanted, wanted + 1):
        if len(votes) < counted:
            break
        sides = [_winning_side(marks) for marks in zip(*votes[:counted], strict=True)]
        if all(sides):
            return Majority(tuple(side[0] for side in sides), fmean(len(side) / counted for side in sides), counted)
    return None


def _winning_side(marks: Sequence[Mark]) -> list[Mark]:
    sides = ([mark for mark in marks if mark.satisfied is found] for found in (True, False))
    return next((side for side in sides if 2 * len(side) > len(marks)), [])
