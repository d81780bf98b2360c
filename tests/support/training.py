"""A kind of errand that composes in no time and has levels, and the environments that hold real trainers' clients."""

import os
import random
from pathlib import Path
from typing import Annotated

import pytest

import errands


class Sum(errands.BaseTask):
    level: int
    total: int


class SumOptions(errands.ComposeOptions, frozen=True, kw_only=True):
    level: Annotated[int, errands.Option("How many numbers.")] = 2
    largest: Annotated[int, errands.Option("The largest number.")] = 10**9


class Slate(errands.Environment):
    max_calls = 12

    @errands.tool(ends=True)
    def answer(self, total: int):
        """Give the sum, in one of {max_calls} calls."""
        return {"given": total}

    @errands.tool
    def divide(self, by: int):
        """A tool with a bug."""
        return {"share": self.task.total // by}


class Sums(errands.Kind):
    name = "sums"
    task_type = Sum
    options = SumOptions
    environment = Slate
    levels = (1, 2, 4, 8, 16, 32)

    def make_task(self, rng: random.Random, options):
        numbers = [rng.randint(1, options.largest) for _ in range(options.level)]
        solution = [{"name": "answer", "args": {"total": sum(numbers)}}]
        return Sum(request=f"Add {numbers}.", solution=solution, level=options.level, total=sum(numbers))

    def checks(self, task, ledger):
        return {"right": bool(ledger) and ledger[-1].observed().get("given") == task.total}


def trainer_bin(name):
    """The `bin` folder of a trainer's own environment."""
    folder = Path(os.environ.get("ERRANDS_TEST_TRAINERS") or Path(__file__).parents[2] / ".venv/trainers", name, "bin")
    if not folder.is_dir():
        pytest.skip(f"needs {name}; run `make trainers`")
    return folder
