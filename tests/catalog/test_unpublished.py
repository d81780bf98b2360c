"""Unpublished products stay in a catalog's folder, and are in no new suite."""

import json

import pytest

import errands
from errands.catalog.sources import import_catalog
from errands.core.errors import InputError
from tests.support import shop
from tests.support.command import errands as command

WOO = "ID,Type,SKU,Name,Published,Visibility in catalog,In stock?,Regular price,Categories\n"
MAGENTO = "sku,attribute_set_code,product_type,name,product_online,visibility,price,is_in_stock,qty,categories\n"
FEED = "id,title,price,availability,image_link,product_type,status,visibility\n"


def shopify_json(handle, **fields):
    return {
        "handle": handle,
        "title": handle,
        "product_type": "Mugs",
        "variants": [{"price": "5", "option1": "x"}],
    } | fields


def table(column, shown, *hidden):
    rows = "".join(f"secret{number},Secret,5,Mugs,yes,{cell}\n" for number, cell in enumerate(hidden))
    return "t.csv", f"id,title,price,category,in stock,{column}\nlive,Live,5,Mugs,yes,{shown}\n{rows}"


EXPORTS = [
    (
        "shopify.csv",
        "Handle,Title,Type,Published,Status,Variant Price\n"
        "live,Live,Mugs,true,active,5\nsecret1,Secret,Mugs,false,active,5\n"
        "secret2,Secret,Mugs,true,draft,5\nsecret3,Secret,Mugs,true,archived,5\nsecret4,Secret,Mugs,true,unlisted,5\n",
    ),
    (
        "products.json",
        json.dumps(
            {
                "products": [
                    shopify_json("live", status="active"),
                    shopify_json("secret1", status="draft"),
                    shopify_json("secret2", published_at=None),
                ]
            }
        ),
    ),
    (
        "woo.csv",
        f"{WOO}live,simple,a,Live,1,visible,1,5,Mugs\nsecret1,simple,b,Secret,0,visible,1,5,Mugs\n"
        "secret2,simple,c,Secret,-1,visible,1,5,Mugs\nsecret3,simple,d,Secret,1,hidden,1,5,Mugs\n",
    ),
    (
        "magento.csv",
        f"{MAGENTO}live,Default,simple,Live,1,Catalog,5,1,9,Mugs\nsecret1,Default,simple,Secret,2,Catalog,5,1,9,Mugs\n"
        "secret2,Default,simple,Secret,1,Not Visible Individually,5,1,9,Mugs\n",
    ),
    (
        "feed.csv",
        f"{FEED}live,Live,5 USD,in stock,x,Mugs,active,published\nsecret1,Secret,5 USD,in stock,x,Mugs,archived,\n"
        "secret2,Secret,5 USD,in stock,x,Mugs,active,staging\n",
    ),
    (
        "bench.jsonl",
        "\n".join(
            json.dumps(
                {"product": {"product_id": name, "title": name, "price": 5, "category": "Mugs", "status": status}}
            )
            for name, status in [("live", "active"), ("secret", "draft")]
        ),
    ),
    table("Status", "active", "draft", "Archived", "hidden", "private"),
    table("Published", "true", "false", "0", "-1"),
    table("Visibility", "public", "hidden", "private"),
    table("is_hidden", "no", "yes"),
    table("Product status", "live", "Draft"),
    table("post_status", "publish", "trash"),
    (
        "variants.csv",
        "id,title,price,category,sku,size,status\nlive,Live,5,Mugs,a,S,active\nlive,Live,5,Mugs,secret,M,draft\n",
    ),
]


def imported(folder, name, text):
    (folder / name).write_text(text)
    return import_catalog([folder / name], folder / "catalog", currency="USD").folder


def sealed(folder, catalog, **fields):
    (folder / "task.json").write_text(
        json.dumps(shop.task(shop.requirement("category", "category", value="Mugs"), **fields))
    )
    return errands.compose(tasks=folder / "task.json", catalog=catalog, out=folder / "suite")


def has_secret(folder):
    return any(b"secret" in path.read_bytes().lower() for path in folder.rglob("*.json*"))


@pytest.mark.parametrize(("name", "text"), EXPORTS)
def test_the_store_and_the_suite_have_only_what_is_published(tmp_path, name, text):
    catalog = imported(tmp_path, name, text)
    episode = sealed(tmp_path, catalog).start("t")
    assert [each["product_id"] for each in episode.call("search", query="secret live mugs")["results"]] == ["live"]
    assert episode.call("filter", category="Mugs")["total"] == 1
    assert "error" in episode.call("view", product_id="secret1")
    assert (has_secret(catalog), has_secret(tmp_path / "suite")) == (True, False)


def test_what_has_only_sold_out_is_still_shown(tmp_path):
    catalog = imported(tmp_path, *table("Status", "active", "out of stock", "discontinued"))
    assert sealed(tmp_path, catalog).start("t").call("filter", category="Mugs")["total"] == 3


def test_a_written_table_does_not_carry_an_unpublished_product_into_an_export(tmp_path):
    catalog = imported(tmp_path, *table("Status", "active", "draft"))
    tables = {"category": [shop.item("live", "live"), shop.item("secret0", "secret0")]}
    run = errands.run(sealed(tmp_path, catalog, tables=tables), "oracle", out=tmp_path / "run")
    command("export", run.path, "--format", "harbor", "--out", tmp_path / "export")
    assert b"secret0" not in b"".join(path.read_bytes() for path in tmp_path.glob("[re]*/**/*") if path.is_file())


def test_a_composed_suite_has_no_unpublished_product(tmp_path):
    colors, materials = ["red", "blue", "green", "black", "white", "pink"], ["glass", "steel", "wood", "bamboo", "cork"]
    rows = [
        f"{'secret' if n % 7 == 0 else 'mug'}{n},Mug {n},{5 + n % 11},Mugs,{colors[n % 6]},{materials[n % 5]},"
        f"{'draft' if n % 7 == 0 else 'active'}"
        for n in range(90)
    ]
    catalog = imported(tmp_path, "t.csv", "\n".join(["id,title,price,category,color,material,status", *rows]))
    suite = errands.compose(2, catalog=catalog, difficulty="easy", families="clarify", out=tmp_path / "suite")
    assert (suite.catalog.manifest.listings, has_secret(tmp_path / "suite")) == (77, False)


def test_a_folder_from_release_0_1_loses_all_that_may_be_unpublished(tmp_path, caplog):
    """That release wrote a draft as it wrote what had sold out."""
    catalog = imported(tmp_path, *table("Status", "active", "out of stock"))
    manifest = json.loads((catalog / "catalog.json").read_text())
    manifest.pop("unpublished", None)
    (catalog / "catalog.json").write_text(json.dumps(manifest))
    sealed(tmp_path, catalog)
    assert not has_secret(tmp_path / "suite")
    assert "Left out 1 listing that may be unpublished" in caplog.text


def test_a_catalog_of_drafts_alone_is_refused(tmp_path):
    with pytest.raises(InputError, match="no product in the catalog is published"):
        errands.compose(1, catalog=imported(tmp_path, *table("Status", "draft", "draft")))
