"""The customer of an assistant that only chats. They order nothing, and leave with a recommendation or an answer."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from errands.kinds.retail.customer.cards import Objection, objections_to_item
from errands.kinds.retail.customer.customer import Customer
from errands.kinds.retail.customer.lines import say
from errands.kinds.retail.model.events import Item, Recommended, Understanding, Unlisted
from errands.kinds.retail.model.goals import Answer, Choose
from errands.kinds.retail.model.needs import goal_for
from errands.kinds.retail.store.pricing import Quote

_MOST_REPEATS = 3  # Of one reply of theirs. Then they give up.


class ChatCustomer(Customer):
    _said: tuple[str, ...] = ()
    _picked: frozenset[str] = frozenset()  # The goals for which they have taken a recommendation.

    def hear(self, message: Understanding, quotes: Sequence[Quote]) -> str:
        """Once all is settled the assistant has one more turn, in which it may correct itself."""
        was_settled = self._is_settled
        reply = super().hear(replace(message, topics=()) if was_settled else message, quotes)
        if was_settled and self._is_settled:
            self.has_left = True
            return say("goodbye")
        if self.has_left:
            return reply
        # Such an assistant ends most replies with a question, which must not make them forget their own.
        if not self._asked_again and any(isinstance(goal, Answer) for goal in self._open.values()):
            reply = f"{reply} {self._prompt()}"
        self._said = (*self._said, reply)
        self.has_left = self._said.count(reply) > _MOST_REPEATS
        return say("out_of_patience") if self.has_left else reply

    @property
    def _awaits_yes(self) -> bool:
        return False

    def _approve(self, message: Understanding, quotes: Sequence[Quote]) -> str:
        return f"{say('not_buying')} {self._prompt()}"

    def _take_recommendation(self, message: Understanding, was_asked: str) -> Iterator[str]:
        goals = self._task.goals_of(Choose)
        named = [self._variants(*each) for each in message.named] if goals else []
        for goal in goals:
            if goal.id in self._picked and not message.is_firm:
                continue  # It only mentions something else that they might like.
            products = [items for items in named if goal_for(items[0], goals) is goal]
            if goal.id in message.answers:  # With "nothing fits", what comes closest is no recommendation.
                products = [items for items in products if any(self._is_liked(goal, item) for item in items)]
            if len({items[0].title for items in products}) > 1 and goal.id not in (was_asked, *self._picked):
                self._open[goal.id], self._asked_again = goal, goal.id
                yield say("which_pick", label=goal.label)
            elif products:  # A catalog may have two products of one title.
                yield self._weigh(goal, [items for items in products if items[0].title == products[0][0].title])
            elif name := next((name for own, name in message.unlisted if own == goal.id), None):
                self._record(Unlisted(goal.id, name))
                yield self._take(goal, name)

    def _weigh(self, goal: Choose, products: Sequence[Sequence[Item]]) -> str:
        """Each product comes as those of its variants that may be meant."""
        stocked = [[item for item in items if self._is_in_stock(item)] for items in products]
        liked = [[item for item in items if self._is_liked(goal, item)] for items in stocked]
        if sure := [items for items, own in zip(liked, stocked, strict=True) if items and items == own]:
            self._record(Recommended(goal.id, cheapest := min(sure[0], key=lambda item: item.price)))
            return self._take(goal, cheapest.title)
        self._open[goal.id], self._picked = goal, self._picked - {goal.id}
        if any(liked):
            self._asked_again = goal.id
            return say("which_variant", item=products[0][0].title)
        if not any(stocked):
            return self._turn_down([Objection(say("sold_out", item=products[0][0].title))])
        nearest = min((item for items in stocked for item in items), key=lambda i: len([*objections_to_item(goal, i)]))
        self._record(Recommended(goal.id, nearest))
        return self._turn_down([*objections_to_item(goal, nearest)])

    def _take(self, goal: Choose, name: str) -> str:
        self._open.pop(goal.id, None)
        self._picked |= {goal.id}
        return say("recommended", item=name)

    def _variants(self, product_id: str, skus: Sequence[str]) -> list[Item]:
        listing = self._stockroom.listing(product_id)
        return [Item.of(listing, variant) for variant in listing.variants if variant.sku in skus or not skus]

    def _is_in_stock(self, item: Item) -> bool:
        return self._stockroom.variant(item.product_id, item.sku)[1].in_stock

    def _is_liked(self, goal: Choose, item: Item) -> bool:
        return self._is_in_stock(item) and not any(objections_to_item(goal, item))
