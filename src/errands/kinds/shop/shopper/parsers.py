"""The intent parser of each episode, which works out what a message asks from its category's vocabulary."""

import threading
from collections.abc import Callable
from functools import lru_cache

from errands.catalog.catalog import Catalog
from errands.catalog.category import CategoryListings
from errands.catalog.terms import attribute_key
from errands.core.agent import Chat
from errands.kinds.shop.task.model import PRICE
from errands.kinds.shop.task.rules import category_of, facet_topics, topic_of
from errands.kinds.shop.task.situation import Situation
from errands.speech.intent import FIXED_TOPICS, IntentParser, Reading, Vocabulary

_MAX_TITLES = 200
_MAX_VALUES = 200


class IntentParsers:
    """The parsers of one catalog. Each is built on first use, and shared."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._of_category = lru_cache(maxsize=256)(self._category_vocabulary)
        self._offline = lru_cache(maxsize=256)(self._offline_parser)
        self._building = threading.Lock()  # Or many episodes that start at once would each build the same parser.

    def offline(self, situation: Situation) -> IntentParser:
        """The default parser."""

        def find() -> IntentParser:
            with self._building:
                return self._offline(*self._key(situation))

        with self._building:
            self._catalog.open_index()
        return _LazyParser(find)

    def model(self, situation: Situation, chat: Chat) -> IntentParser:
        """A model as parser. It is told the category's words, and nothing of the task."""
        from errands.speech.model_parser import ModelParser

        return ModelParser(self.vocabulary(situation), chat)

    def vocabulary(self, situation: Situation) -> Vocabulary:
        """The words of the task's category."""
        with self._building:
            return self._vocabulary(*self._key(situation))

    def _offline_parser(self, category: str | None, topics: tuple[str, ...]) -> IntentParser:
        from errands.speech.offline import OfflineParser  # Slow to load, and reading a run needs none of it.

        return _CachingParser(OfflineParser(self._vocabulary(category, topics)))

    def _key(self, situation: Situation) -> tuple[str | None, tuple[str, ...]]:
        """A task may have topics that are not among the category's: a rating to go by, or anything hand-written."""
        category = category_of(situation)
        topics = {topic_of(each.predicate) for each in situation.requirements}
        topics.update(*(facet_topics(situation, facet) for facet in situation.facets))
        topics.update(
            attribute_key(each.measure) for each in situation.metrics if each.measure and each.measure != PRICE
        )
        return category, tuple(sorted(topics.difference(FIXED_TOPICS, dict(self._of_category(category).attributes))))

    def _vocabulary(self, category: str | None, extra_topics: tuple[str, ...]) -> Vocabulary:
        known = self._of_category(category)
        attributes = known.attributes + tuple((topic, ()) for topic in extra_topics)
        return Vocabulary(known.category, attributes, known.brands, known.titles)

    def _category_vocabulary(self, category: str | None) -> Vocabulary:
        contents = CategoryListings(self._catalog, category or "")
        attributes = tuple(
            (key, tuple(sorted(value for value, _ in counts.most_common(_MAX_VALUES))))
            for key, counts in contents.values.items()
        )
        titles = tuple(listing.title for listing in contents.listings[:_MAX_TITLES])
        return Vocabulary(contents.category, attributes, contents.brands, titles)


class _LazyParser:
    """An episode's first model call need not wait until a parser is built."""

    def __init__(self, find: Callable[[], IntentParser]) -> None:
        self._find = find
        self._parser: IntentParser | None = None

    def read(self, message: str, raised: str | None = None) -> Reading:
        self._parser = self._parser or self._find()
        return self._parser.read(message, raised)


class _CachingParser:
    """Agents put the same few questions in every episode, and the offline parser always reads them alike."""

    def __init__(self, parser: IntentParser) -> None:
        self._read = lru_cache(maxsize=64)(parser.read)

    def read(self, message: str, raised: str | None = None) -> Reading:
        return self._read(message, raised)
