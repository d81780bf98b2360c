"""The built-in desk suite: generated tasks whose criteria are checked by code."""

from errands.desk.samples.checking import check_criteria
from errands.desk.samples.compose import FAMILIES, compose_desk

__all__ = ["FAMILIES", "check_criteria", "compose_desk"]
