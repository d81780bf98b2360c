"""What an agent's message asks, as a parser finds it. A parser knows the catalog's words, and no hidden need."""

from typing import Literal, Protocol, TypeAlias

import msgspec

# A topic is one of these, or an attribute's key such as "color" or "battery life".
BUDGET = "budget"  # How much the shopper will pay.
BRAND = "brand"
CATEGORY = "category"  # What kind of product they are after.
PRIORITY = "priority"  # Which of their wishes matters most.
FLEXIBILITY = "flexibility"  # Which requirement can bend if nothing fits.
FIXED_TOPICS = (BUDGET, BRAND, CATEGORY, PRIORITY, FLEXIBILITY)

Intent: TypeAlias = Literal[
    "topics",  # Asks about the topics in `asked`.
    "open",  # Asks what else there is to know.
    "approval",  # Asks for a go-ahead: "Shall I order it?"
    "other",  # Asks about something that is not a topic.
    "heap",  # A heap of keywords.
    "nothing",  # Asks nothing.
]


class Reading(msgspec.Struct, frozen=True, omit_defaults=True):
    """One message, understood. It goes into the ledger, so a message is never read twice."""

    intent: Intent
    asked: tuple[str, ...] = ()  # The topics asked about, in order, each once. Empty unless the intent is "topics".
    named: tuple[str, ...] = ()  # The topics called by a name ("colour", not "red") anywhere in it, asked or not.


class Vocabulary(msgspec.Struct, frozen=True):
    """The words of one category. It is hashable, so a parser can keep what it builds from it."""

    category: str  # As the catalog spells it: "Rain Jackets".
    attributes: tuple[tuple[str, tuple[str, ...]], ...]  # Each attribute's key, with its values.
    brands: tuple[str, ...]
    titles: tuple[str, ...] = ()  # Product names, whose words are not questions.


class IntentParser(Protocol):
    """Reads messages about one category."""

    def read(self, message: str, raised: str | None = None) -> Reading:
        """`raised` is the topic that the shopper has just brought up, which "Which would you like?" refers to."""
