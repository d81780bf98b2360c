"""The default reader: offline, deterministic, and made from the catalog's own words.

A message goes through these steps, a module or two for each:

1. `scanner` turns its words into marks, by the `lexicon` of one category and the shared `wordlists`.
2. `sentences` and `asks` find the parts that ask something.
3. `mentions` and `focus` find what one question is about, among all that it mentions.
4. `judging` decides what it wants, with `weighing` for priority and flexibility, and `referring` for "which one?".
5. `reader` puts the questions together, unless `heaps` finds only keywords.
"""

from errands.speech.offline.parser import OfflineParser

__all__ = ["OfflineParser"]
