"""The categories, brands and products that a merchant's file names, as the catalog has them."""

import re
from difflib import get_close_matches

from errands.catalog.catalog import Catalog
from errands.catalog.importers.cells import shown
from errands.catalog.model import Listing
from errands.catalog.query import Filter
from errands.catalog.references import find_product
from errands.catalog.terms import name_key, nouns, singular, words
from errands.kinds.retail.compose.draft import Draft
from errands.kinds.retail.compose.pool import product_name
from errands.kinds.retail.merchant.form import Form

_CANDIDATES = 50
_HINTS = 5


def category_named(form: Form, catalog: Catalog) -> str:
    """At any level of the path. A part of a name will do, if only one category has it."""
    if not (given := form.text("category")):
        return ""
    listings, _ = catalog.filter(Filter(category=given), 0, 1)
    if own := [part for each in listings for part in each.category_path if name_key(part) == name_key(given)]:
        return own[0]
    known = list(catalog.manifest.categories)
    alike = [each for each in known if set(nouns(given)) <= set(nouns(each))]
    if len(alike) == 1:
        return alike[0]
    hints = (alike or get_close_matches(given[:100].title(), known) or known)[:_HINTS]
    raise form.error(f"the catalog has no category {shown(given)}; name one such as {', '.join(hints)}")


def brand_named(form: Form, catalog: Catalog) -> str:
    if not (given := form.text("brand")):
        return ""
    if not (listings := catalog.filter(Filter(brand=given), 0, 1)[0]):
        raise form.error(f"the catalog has no brand {shown(given)}; spell it as the export does")
    return listings[0].brand


def products_named(form: Form, catalog: Catalog, given: str) -> list[Listing]:
    """By an id, a handle, a SKU, an address or a name. It gives several only if they have one and the same name."""
    if found := find_product(catalog, given):
        return [found.listing]
    words, near = set(nouns(given)), catalog.matching(given, Filter(), _CANDIDATES)
    fitting = [each for each in near if words <= set(nouns(f"{product_name(each)} {each.category_path[-1]}"))]
    fitting = [each for each in fitting if words >= set(nouns(each.title))] or fitting
    if len({product_name(each) for each in fitting}) == 1:
        return fitting
    hints = ", ".join(f"{product_name(each)} ({each.id})" for each in (fitting or near)[:_HINTS])
    cause = f"several products are called {shown(given)}" if fitting else f"the catalog has no product {shown(given)}"
    raise form.error(f"{cause}; give its full name, id or SKU{hints and f', such as {hints}'}")


def products_asked_for(form: Form, catalog: Catalog, request: str) -> list[Listing]:
    """The form's `product`, and any other of that name, which the customer could equally mean."""
    listing = products_named(form, catalog, form.text("product"))[0]
    said, name = _called(listing, request), product_name(listing)
    if catalog.known_as(said):
        return [listing]
    near = catalog.matching(said, Filter(), _CANDIDATES) if said else []
    fitting = [
        each for each in near if set(nouns(said)) <= set(nouns(f"{product_name(each)} {each.category_path[-1]}"))
    ]
    fitting = [each for each in fitting if set(nouns(each.title)) <= set(nouns(request))] or fitting
    if {product_name(each) for each in fitting} != {name}:
        raise form.error(f"the request does not single out {shown(name)}; have the customer call it that")
    years = set(re.findall(r"\b20\d\d\b", request))  # Search results show an id, which may have one.
    years &= set(words(listing.id))
    return [listing, *(each for each in fitting if each.id != listing.id and years <= set(words(each.id)))]


def look_up(draft: Draft, phase: int, listing: Listing, request: str) -> None:
    """Have the reference play find and open a product, by what the request calls it."""
    draft.look(phase, "search", [f"result:{listing.id}"], query=_called(listing, request))
    draft.views.append((phase, listing.id))


def _called(listing: Listing, request: str) -> str:
    """Its code if the request gives that, and else the words of its name and category that the request has."""
    codes = (listing.id, *(variant.sku for variant in listing.variants))
    given = {word.strip("#.,;:!?()") for word in request.split()}
    if code := next((each for each in codes if each in given and re.search(r"\d\D|\D\d|\d{5}", each)), None):
        return code
    said, name = set(nouns(request)), f"{product_name(listing)} {listing.category_path[-1]}"
    return " ".join({singular(word): word for word in words(name) if said.issuperset(nouns(word))}.values())
