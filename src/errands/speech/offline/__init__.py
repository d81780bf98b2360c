"""The default intent parser: offline, deterministic, and built from the catalog's own words.

A message goes through these steps:

1. `scanner` tags its words and phrases, by the `lexicon` of one category and the shared `wordlists`.
2. `sentences` finds the parts that ask something.
3. `mentions` finds the topics that each question names.
4. `judging` decides what each `question` asks for.
5. `parser` puts the questions together, unless the message is only a list of keywords.
"""

from errands.speech.offline.parser import OfflineParser

__all__ = ["OfflineParser"]
