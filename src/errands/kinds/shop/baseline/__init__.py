"""A shopper's assistant made of rules, with no model. It knows only what the shopper says and the store shows.

`assistant` holds the plan, `wishes` reads the shopper, `store` makes the calls and `english` matches words.
"""

from errands.kinds.shop.baseline.assistant import run

__all__ = ["run"]
