"""How UCP's operations reach an episode: each that does anything is a call of one of the store's own tools."""

from contextlib import suppress
from decimal import Decimal

from errands.bridges.shared_episode import SharedEpisode
from errands.catalog.catalog import Catalog
from errands.catalog.model import Listing, Variant
from errands.core.codec import JsonObject, decode
from errands.core.errors import ToolError
from errands.kinds.retail.model.layer import Layer
from errands.kinds.retail.store.stockroom import Stockroom
from errands.kinds.retail.ucp.protocol import minor


class StoreTools:
    def __init__(self, shared: SharedEpisode, catalog: Catalog, layer: Layer) -> None:
        self.layer, self.currency, self.episode = layer, catalog.currency, shared.episode
        self._shared, self._names = shared, Stockroom(catalog, layer)

    def call(self, name: str, /, **args: object) -> JsonObject:
        """It counts, and goes into the ledger, like any other."""
        given = {key: value for key, value in args.items() if value not in (None, "", [])}
        observation: JsonObject = decode(self._shared.send([self.episode.read_call(name, given)])[0])
        return observation

    def find(self, reference: str) -> tuple[Listing, Variant | None] | None:
        """What an id names. Whether that is in stock is for a call to say."""
        with suppress(ToolError):
            return self._names.named(reference)
        return None

    def minor(self, amount: Decimal | float) -> int:
        return minor(amount, self.currency)

    def price(self, amount: Decimal | float) -> JsonObject:
        return {"amount": self.minor(amount), "currency": self.currency}
