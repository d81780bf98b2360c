"""The built-in desk suite: generated tasks whose criteria are checked by code."""

from errands.kinds.desk.samples.checking import check_criteria
from errands.kinds.desk.samples.compose import FAMILIES, compose_desk

__all__ = ["FAMILIES", "check_criteria", "compose_desk"]
