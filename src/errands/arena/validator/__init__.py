"""A validator: it claims work from an arena, plays it in the sandbox, and uploads the ledgers."""

from errands.arena.validator.loop import validate
from errands.arena.validator.playing import ValidatorOptions

__all__ = ["ValidatorOptions", "validate"]
