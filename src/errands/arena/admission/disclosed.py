"""What a public suite gives away, indexed so that it can be recognised in a file."""

import hashlib
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

from errands.core.protocols import Suite, Task
from errands.shop.task.model import ShopTask
from errands.shop.task.situation import Attribute, Brand, Budget, Category

HASH_DIGITS = 8
SHINGLE = 4
_NAMED = {"product_id": "product id", "sku": "SKU"}
_HASHES = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3_256", "blake2b", "blake2s")


@dataclass(frozen=True, eq=False)
class Request:
    words: tuple[str, ...]
    particulars: frozenset[str]  # The words that are its own, where the rest is phrasing that any request may have.


class Disclosed:
    def __init__(self, suite: Suite) -> None:
        self.ids: dict[str, str] = {}  # By the id in lower case: what it is the id of.
        self.hashes: dict[str, str] = {}  # By their first digits.
        self.requests: list[Request] = []
        self.shingles: dict[tuple[str, ...], list[Request]] = defaultdict(list)
        self.numbers: dict[str, list[Request]] = defaultdict(list)  # By each number that is a particular of theirs.
        for task in suite.tasks:
            self._add(task)
        tables = {table for task in suite.tasks if isinstance(task, ShopTask) for table in _tables(task)}
        for key in (key for table in tables for key in table):
            product, _, sku = key.rpartition("::")
            self.ids |= {product.lower(): "product id", sku.lower(): "SKU"}

    def _add(self, task: Task) -> None:
        text = task.goal_text if isinstance(task, ShopTask) else task.to_dict().get("request", "")
        self.ids[task.id.lower()] = "task id"
        for call in task.solution:
            self.ids |= {str(call["args"][key]).lower(): _NAMED[key] for key in _NAMED if key in call["args"]}
        for form in {text, text.strip(), text.strip().lower(), " ".join(text.lower().split())}:
            self.hashes |= dict.fromkeys(_digests(form), "the hash of a request of the public suite")
        self.hashes |= dict.fromkeys(_digests(task.id), "the hash of a task id of the public suite")
        said = words(text)
        request = Request(said, _particulars(task, said))
        self.requests.append(request)
        for number in filter(str.isdecimal, request.particulars):
            self.numbers[number].append(request)
        for shingle in set(shingles(said)):
            self.shingles[shingle].append(request)


disclosed = cast(Callable[[Suite], Disclosed], lru_cache(maxsize=16)(Disclosed))  # A suite hashes by identity.


def words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.casefold()))


def shingles(said: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    return (said[start : start + SHINGLE] for start in range(len(said) - SHINGLE + 1))


def _tables(task: ShopTask) -> Iterator[frozenset[str]]:
    return (table.keys for table in task.grading.situation_tables.values())


def _digests(text: str) -> Iterator[str]:
    data = text.encode(errors="replace")
    yield from (hashlib.new(name, data, usedforsecurity=False).hexdigest()[:HASH_DIGITS] for name in _HASHES)
    yield f"{zlib.crc32(data):08x}"
    yield f"{zlib.adler32(data):08x}"


def _particulars(task: Task, said: tuple[str, ...]) -> frozenset[str]:
    if not isinstance(task, ShopTask):
        return frozenset(word for word in said if len(word) > 6)
    wanted: set[str] = set()
    for requirement in task.situation.requirements:
        match requirement.predicate:
            case Category(value=value) | Attribute(value=value) | Brand(value=value):
                wanted.update(words(value)[-1:])
            case Budget(max=amount):
                wanted.add(str(int(amount)))
    return frozenset(word for word in said if wanted & {word, f"{word}s", f"{word}es"})
