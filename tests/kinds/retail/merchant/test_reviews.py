"""`--reviews`: real reviews on product pages."""

import json

import pytest

import errands
from errands.catalog.sources import open_catalog
from errands.core.errors import InputError
from errands.kinds.retail.merchant.reviews import MOST_REVIEWS, read_reviews
from errands.kinds.retail.store.storefront import ProductReview
from tests.support.merchant import catalog, sealed, written

TASK = "[[task]]\nrequest = 'A red beanie, please.'\nbuy = { category = 'Beanies', color = 'red' }"
SIGNED = (
    "sku,rating,title,review,reviewer,email\n"
    'CORN-158CM,4,Ines likes it,"<p>Fast &amp; light. Write to ines.k@example.org</p> - INES KOVAL",'
    "Ines Koval,i@example.org\n"
)


def read(folder, text, name="reviews.csv"):
    return read_reviews(written(folder, text, name), catalog())


@pytest.mark.parametrize(
    "text",
    [
        "title,body,rating,curated,reviewer_name,product_id,product_handle\nHi,Fast,4,ok,Al,77,cornice\nX,Y,1,spam,Bo,77,cornice",
        "Product ID;Review Title;Review Content;Review Score;Published\ncornice;Hi;Fast;4,0;TRUE\ncornice;X;Y;1;FALSE",
        "name\tbody\tsku\trating\ttitle\tisApproved\nAl\tFast\tcorn-154cm\t4 stars\tHi\ttrue",
        "Reviews in May\n\nproductUrl,rating,title,body\nhttps://shop.example/products/cornice?v=1,4/5,Hi,Fast",
        "Product Name,Stars,Summary,Comment\nCORNICE,4,Hi,Fast\nCornice,4,Hi,Fast",
        '[{"product_handle": "cornice", "rating": 4, "title": "Hi", "body": "Fast", "reviewer": {"name": "Al"}}]',
    ],
)
def test_the_exports_of_review_apps_give_the_published_reviews(tmp_path, text):
    assert read(tmp_path, text) == {"cornice": [ProductReview(4, "Hi", "Fast")]}


def test_reviews_are_shown_stored_and_sealed_without_names_or_addresses(tmp_path):
    suite = sealed(tmp_path, TASK, reviews=written(tmp_path, SIGNED, "reviews.csv"), out=tmp_path / "suite")
    stored = errands.load_suite(tmp_path / "suite")
    (page,) = stored.start(stored.tasks[0].id).call("view", product_ids=["cornice"])["products"]
    text = "Fast & light. Write to [email] - [name]"
    assert page["reviews"] == [{"rating": 4, "title": "[name] likes it", "text": text}]
    files = b"".join(path.read_bytes() for path in (tmp_path / "suite").rglob("*.json*")).lower()
    assert not [word for word in (b"koval", b"ines.k", b"example.org") if word in files]
    assert stored.digest == suite.digest != sealed(tmp_path, TASK).digest
    (tmp_path / "suite/reviews.json").write_text(json.dumps({"cornice": [{"text": "Slow"}]}))
    with pytest.raises(InputError, match="has changed since it was sealed"):
        errands.load_suite(tmp_path / "suite")


@pytest.mark.parametrize(
    ("cell", "rating"), [("4.5E+00", 4.5), ("\uff14", 4), ("\u2605\u2605\u2606", 2), ("N/A", None)]
)
def test_a_rating_has_many_spellings(tmp_path, cell, rating):
    assert read(tmp_path, f"sku,review,rating\nserac,Fine,{cell}")["serac"][0].rating == rating


def test_what_is_left_out_is_counted(tmp_path, caplog):
    rows = "".join(f"serac,Review {number}\n" for number in range(MOST_REVIEWS + 2))
    assert len(read(tmp_path, f"handle,body\n{rows}gone,Fine\nlatch,\n")["serac"]) == MOST_REVIEWS
    assert "4 reviews: 2 beyond a product's first 8, 1 of no product in the catalog, 1 with no text" in caplog.text


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("a,b\n1,2", "has no header with a product"),
        ("sku,review\n", "has no review to show"),
        ("product_id,body\n8812,Fine", "1 of no product in the catalog.*has no '8812'"),
        ("sku,review,rating\nserac,Fine,80", "line 2: the rating is not a number from 1 to 5"),
    ],
)
def test_a_file_that_gives_no_reviews_is_refused(tmp_path, text, error):
    with pytest.raises(InputError, match=error):
        read(tmp_path, text)


def test_magentos_sample_reviews_reach_their_products(shared):
    folder = shared / "data/catalogs/magento"
    reviews = read_reviews(folder / "luma_reviews.csv", open_catalog(folder / "luma_products.csv"))
    assert (len(reviews), sum(map(len, reviews.values()))) == (95, 268)
