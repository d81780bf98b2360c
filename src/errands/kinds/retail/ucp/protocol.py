"""What UCP fixes: its version, the profile, a reply's envelope, and the parts of a request that the store reads."""

from decimal import Decimal
from typing import Annotated

import msgspec

from errands.catalog.money import decimal_places
from errands.core.codec import JsonObject

VERSION = "2026-08-25"
HANDLER = "test"
_SITE, _SERVICE = f"https://ucp.dev/{VERSION}", "dev.ucp.shopping"
# Each capability's page in the specification, and those that it extends.
_CAPABILITIES: dict[str, tuple[str, tuple[str, ...]]] = {
    "catalog.search": ("shopping/catalog/search", ()),
    "catalog.lookup": ("shopping/catalog/lookup", ()),
    "cart": ("shopping/cart", ()),
    "checkout": ("shopping/checkout", ()),
    "order": ("shopping/order", ()),
    "discount": ("discount", ("cart", "checkout")),
    "fulfillment": ("fulfillment", ("checkout",)),
}
_PAYMENT_HANDLERS = {"test.errands.payment": [{"id": HANDLER, "version": VERSION}]}


class UcpError(Exception):
    """A request that cannot be processed. An outcome of one that can, such as "sold out", is a reply's message."""

    def __init__(self, status: int, code: str, content: str) -> None:
        super().__init__(content)
        self.status, self.code = status, code


def profile(url: str) -> JsonObject:
    """The document at `/.well-known/ucp`."""
    bindings = {"rest": (url, "rest.openapi.json"), "mcp": (f"{url}/mcp", "mcp.openrpc.json")}
    services = [
        {
            "version": VERSION,
            "spec": f"{_SITE}/specification/overview",
            "transport": transport,
            "endpoint": endpoint,
            "schema": f"{_SITE}/services/shopping/{schema}",
        }
        for transport, (endpoint, schema) in bindings.items()
    ]
    capabilities = {
        f"{_SERVICE}.{name}": [
            {
                "version": VERSION,
                "spec": f"{_SITE}/specification/{page}",
                "schema": f"{_SITE}/schemas/shopping/{name.replace('.', '_')}.json",
                **({"extends": [f"{_SERVICE}.{each}" for each in parents]} if parents else {}),
            }
        ]
        for name, (page, parents) in _CAPABILITIES.items()
    }
    described = {"services": {_SERVICE: services}, "capabilities": capabilities, "payment_handlers": _PAYMENT_HANDLERS}
    return {"ucp": {"version": VERSION, **described}}


def reply(capability: str, /, **fields: object) -> JsonObject:
    """The fields under an envelope that names the capability and its extensions."""
    active = (name for name, (_, parents) in _CAPABILITIES.items() if capability in (name, *parents))
    capabilities = {f"{_SERVICE}.{name}": [{"version": VERSION}] for name in active}
    handlers = {"payment_handlers": _PAYMENT_HANDLERS} if capability == "checkout" else {}
    return {"ucp": {"version": VERSION, "status": "success", "capabilities": capabilities, **handlers}, **fields}


def refusal(code: str, content: str) -> JsonObject:
    """The reply when there is no resource to show."""
    return {"ucp": {"version": VERSION, "status": "error"}, "messages": [error(code, content, "unrecoverable")]}


def error(code: str, content: str, severity: str = "recoverable", **more: str) -> JsonObject:
    return {"type": "error", "code": code, "content": content, "severity": severity, **more}


def notice(sort: str, code: str, content: str, **more: str) -> JsonObject:
    """A "warning" or an "info"."""
    return {"type": sort, "code": code, "content": content, **more}


def minor(amount: Decimal | float, currency: str) -> int:
    """UCP counts in cents, or whatever the currency's minor unit is."""
    return round(Decimal(str(amount)).scaleb(decimal_places(currency)))


def major(amount: int, currency: str) -> float:
    return float(Decimal(amount).scaleb(-decimal_places(currency)))


# Requests. UCP's objects are open, so other fields are passed over.

_Amount = Annotated[int, msgspec.Meta(ge=0, le=2**53 - 1)]


class PriceFilter(msgspec.Struct, frozen=True):
    """In minor units."""

    min: _Amount | None = None
    max: _Amount | None = None


class CatalogFilters(msgspec.Struct, frozen=True):
    """`brand`, `in_stock`, `attributes` and `sort` are this store's own, and work as in its `search` tool."""

    categories: list[str] = []
    price: PriceFilter = PriceFilter()
    brand: str | None = None
    in_stock: bool | None = None
    attributes: list[dict[str, str]] | None = None
    sort: str | None = None


class Pagination(msgspec.Struct, frozen=True):
    cursor: str | None = None
    limit: Annotated[int, msgspec.Meta(ge=1)] = 10


class SearchRequest(msgspec.Struct, frozen=True):
    query: str = ""
    filters: CatalogFilters = msgspec.field(default_factory=CatalogFilters)
    pagination: Pagination = Pagination()


class LookupRequest(msgspec.Struct, frozen=True):
    ids: Annotated[list[str], msgspec.Meta(min_length=1)]
    filters: CatalogFilters = msgspec.field(default_factory=CatalogFilters)


class SelectedOption(msgspec.Struct, frozen=True):
    name: str
    label: str


class ProductRequest(msgspec.Struct, frozen=True):
    id: str
    selected: list[SelectedOption] = []
    preferences: list[str] = []
    filters: CatalogFilters = msgspec.field(default_factory=CatalogFilters)


class ItemId(msgspec.Struct, frozen=True):
    """A variant's id."""

    id: str


class RequestLine(msgspec.Struct, frozen=True):
    item: ItemId
    quantity: Annotated[int, msgspec.Meta(ge=1)]
    id: str = ""


class DiscountCodes(msgspec.Struct, frozen=True):
    codes: list[str] = []


class PostalDestination(msgspec.Struct, frozen=True):
    id: str = ""
    street_address: str = ""
    address_locality: str = ""


class ShippingGroup(msgspec.Struct, frozen=True):
    selected_option_id: str | None = None


class ShippingChoice(msgspec.Struct, frozen=True):
    type: str = "shipping"
    destinations: list[PostalDestination] = []
    selected_destination_id: str | None = None
    groups: list[ShippingGroup] = []


class FulfillmentRequest(msgspec.Struct, frozen=True):
    methods: list[ShippingChoice] = []


class CartRequest(msgspec.Struct, frozen=True):
    line_items: list[RequestLine]
    discounts: DiscountCodes | None = None
    buyer: JsonObject | None = None
    context: JsonObject | None = None


class CheckoutRequest(CartRequest, frozen=True):
    line_items: list[RequestLine] = []
    fulfillment: FulfillmentRequest | None = None
    cart_id: str | None = None


class PaymentInstrument(msgspec.Struct, frozen=True):
    """Any instrument of the handler `test` pays, unless its credential's token is `fail_token`."""

    id: str
    handler_id: str
    type: str
    credential: JsonObject = {}
    selected: bool = False


class PaymentRequest(msgspec.Struct, frozen=True):
    instruments: list[PaymentInstrument] = []


class CompleteRequest(msgspec.Struct, frozen=True):
    payment: PaymentRequest
