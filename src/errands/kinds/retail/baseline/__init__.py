"""A store assistant made of rules, with no model. It knows only what the customer says and the tools show.

`assistant` holds the visit, `shopping` finds items, `service` answers questions and rules on returns, `store` makes the
calls and `english` matches words.
"""

from errands.kinds.retail.baseline.assistant import run

__all__ = ["run"]
