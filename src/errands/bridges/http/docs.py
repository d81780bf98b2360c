"""The OpenAPI document as one page, with no script and nothing to fetch."""

import json
import re
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path
from string import Template

from errands.core.codec import JsonObject


def docs_page(document: JsonObject) -> str:
    schemas = document["components"]["schemas"]
    sections = [
        f"<h2>{method.upper()} {escape(path)}</h2>\n" + "\n".join(_describe(operation, schemas))
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
    ]
    template = Template(Path(__file__).with_name("docs.html").read_text(encoding="utf-8"))
    info = {name: _prose(document["info"][name]) for name in ("title", "version", "description")}
    return template.substitute(info, operations="\n".join(sections))


def _describe(operation: JsonObject, schemas: JsonObject) -> Iterator[str]:
    yield f"<p>{_prose(operation['description'])}</p>"
    if "requestBody" in operation:
        body = _schema(operation["requestBody"], schemas)
        yield "<h3>Body</h3>" + _table(_fields(body))
        if example := _example(body):
            yield f"<pre>{escape(json.dumps(example))}</pre>"
    (status, reply), *errors = sorted(operation["responses"].items())
    if fields := _fields(_schema(reply, schemas)):
        yield f"<h3>Reply ({status})</h3>" + _table(fields)
    if errors:
        yield "<h3>Errors</h3>" + _table({status: error["description"] for status, error in errors})


def _schema(body: JsonObject, schemas: JsonObject) -> JsonObject:
    schema = body["content"]["application/json"]["schema"]
    schema = schema.get("anyOf", [schema])[0]  # A body that may be left out is "this, or null".
    found: JsonObject = schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    return found


def _fields(schema: JsonObject) -> dict[str, str]:
    return {name: field["description"] for name, field in schema.get("properties", {}).items()}


def _example(schema: JsonObject) -> object:
    if "examples" in schema:
        return schema["examples"][0]
    return {name: field["examples"][0] for name, field in schema.get("properties", {}).items() if "examples" in field}


def _table(meanings: Mapping[str, str]) -> str:
    rows = (f"<tr><th><code>{escape(name)}</code></th><td>{_prose(text)}</td></tr>" for name, text in meanings.items())
    return f"<table>{''.join(rows)}</table>"


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
