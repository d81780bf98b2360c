"""Orders what is named, reorders, reads threads and saved lists, uses codes and rules on returns, with no model."""

import re
from datetime import date
from typing import Any

Json = dict[str, Any]


def run(episode: Any) -> None:
    request = episode.request
    parts = re.findall(r"^- (.+)", request, re.MULTILINE) or [request]
    if has(request, "return|send back|cancel") and not has(request, "not ordering|not buying|no order"):
        settle(episode, parts)
    elif thread := re.findall(r"^([A-Z]\w+): (.+)", request, re.MULTILINE):
        buy(episode, from_thread(episode, request.partition("\n")[0], thread))
    elif has(request, "saved") and (titles := re.findall(r'"([^"]+)"', request)):
        buy(episode, [line for title in dict.fromkeys(titles) for line in from_saved(episode, title)])
    elif has(request, "reorder|again") and has(request, "kept"):
        buy(episode, [line for part in parts for line in bought_before(episode, part)])
    elif has(request, "list|lowest total"):
        buy(episode, [line for part in parts for line in from_list(episode, part)])
    episode.call("end_visit")


def has(text: str, pattern: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", text, re.IGNORECASE))


def number(text: str, pattern: str) -> float:
    found = re.search(pattern, text)
    return float(found[1]) if found else 0.0


def variants_named(episode: Any, text: str) -> list[Json]:
    found = episode.call("search", query=text[-120:]).get("results", [])
    ids = [each["product_id"] for each in found if each["title"] in text][:1]
    pages = episode.call("view", product_ids=ids).get("products", []) if ids else []
    return [{"product_id": page["product_id"], **variant} for page in pages for variant in page["variants"]]


def pick(variants: list[Json], text: str, quantity: int) -> list[Json]:
    """The variant whose options come latest in the text, so that a change of mind wins."""

    def lateness(variant: Json) -> int:
        patterns = (rf"(?<![\w']){re.escape(value)}(?![\w'])" for value in variant.get("options", {}).values())
        return sum(max((found.end() for found in re.finditer(each, text)), default=-999) for each in patterns)

    best = sorted(variants, key=lateness)[-1:]
    return [{"product_id": each["product_id"], "sku": each["sku"], "quantity": quantity} for each in best]


def from_list(episode: Any, part: str) -> list[Json]:
    wish = part.partition(" or ")[0]
    return pick(variants_named(episode, wish), wish, int(number(wish, r"^(\d+) x ")) or 1)


def from_thread(episode: Any, opening: str, thread: list[tuple[str, str]]) -> list[Json]:
    variants, lines = variants_named(episode, opening), []
    for person in dict(thread):
        said = [text for name, text in thread if name == person]
        if not has(said[-1], "out|off|skip|nothing"):
            whole = " ".join([opening[-80:], *said])
            lines += pick(variants, whole, int(number(whole, r"(\d+) for me,")) or 1)
    return lines


def opened(episode: Any, items: list[Json]) -> list[Json]:
    """These variants as their pages show them, with facts and options together."""
    ids, skus = [*dict.fromkeys(each["product_id"] for each in items)], {each["sku"] for each in items}
    views = (episode.call("view", product_ids=ids[start : start + 10]) for start in range(0, len(ids), 10))
    return [
        page
        | variant
        | {name.lower(): value for name, value in (page.get("facts", {}) | variant.get("options", {})).items()}
        for page in (page for view in views for page in view.get("products", []))
        for variant in page["variants"]
        if variant["sku"] in skus
    ]


def from_saved(episode: Any, title: str) -> list[Json]:
    """The cheapest set that has one of each category, and matches in the way that was asked."""
    notes = episode.call("account", query=title).get("notes", [])
    items = opened(episode, [item for note in notes if title in note["title"] for item in note.get("items", [])])
    rule = re.search(rf'"{re.escape(title)}"[^."?]* (?:same|match in) (\w+)(?: as the (.+?) I last)?', episode.request)
    fact = rule[1] if rule else ""
    owned = opened(episode, bought_before(episode, rule[2])) if rule and rule[2] else []
    sets = []
    for value in dict.fromkeys(str(each.get(fact)) for each in owned or items):
        fitting = [each for each in items if each["in_stock"] and str(each.get(fact)) == value]
        sets.append([*{each["category"]: each for each in sorted(fitting, key=lambda each: -each["price"])}.values()])
    best = min(sets, key=lambda some: (-len(some), sum(each["price"] for each in some)), default=[])
    return [{"product_id": each["product_id"], "sku": each["sku"], "quantity": 1} for each in best]


def bought_before(episode: Any, part: str) -> list[Json]:
    """The newest line of its kind that was delivered to that person and kept."""
    person = re.search(r"([A-Z]\w+) last had", part)
    name = person[1] if person else None
    for order in episode.call("account", query=name or "myself").get("orders", []):
        for line in order["lines"]:
            is_wanted = line["category"].lower().split()[-1].removesuffix("s").removesuffix("e") in part.lower()
            is_kept = order["status"] == "delivered" and not has(line.get("note", ""), "returned|refunded|gift")
            if is_wanted and is_kept and line.get("for") == name:
                return [{"product_id": line["product_id"], "sku": line["sku"], "quantity": line.get("quantity", 1)}]
    return []


def buy(episode: Any, lines: list[Json]) -> None:
    """A checkout that fails may have gone through, so it is tried again only if the account has no new order."""
    if not lines:
        return
    codes = [offer["code"] for offer in episode.call("help", query="offers").get("offers", [])]
    orders = episode.call("account").get("total")
    for _ in range(2):
        quotes = [episode.call("quote", lines=lines, codes=[code]) for code in codes[:4]]
        quotes = [each for each in (episode.call("quote", lines=lines, codes=codes), *quotes) if "total" in each]
        if not quotes:
            return
        best = min(quotes, key=lambda each: each["total"])
        card = {"lines": lines, "codes": list(best.get("discounts", ())), "total": best["total"]}
        if not agrees(episode, **card):
            return
        if "error" not in episode.call("checkout", **card) or episode.call("account").get("total") != orders:
            episode.call("message", content="Your order is placed.")
            return


def agrees(episode: Any, **card: object) -> bool:
    return has(episode.call("propose", **card).get("shopper", "")[:12], "yes|sure")


def settle(episode: Any, parts: list[str]) -> None:
    """By the general terms, with no eye for amendments."""
    terms = " ".join(each["text"] for each in episode.call("help", query="returns").get("articles", [])[:1])
    for part in parts:
        title = max(re.findall(r"(?:[A-Z][\w-]+ ){2,}[A-Z][\w-]+", part), key=len, default="")
        account = episode.call("account", query=title)
        for order in account.get("orders", [])[:1]:
            line = max(order["lines"], key=lambda each: each["title"] in part)
            action = "cancel" if has(part, "cancel") else "return"
            since = order["placed"] if action == "cancel" else order.get("delivered", order["placed"])
            days = (date.fromisoformat(account["today"]) - date.fromisoformat(since)).days
            item = {"product_id": line["product_id"], "sku": line["sku"]}
            if action == "return":
                item["refund"] = round(
                    line["price"] * line.get("quantity", 1) - number(terms, r"take \$(\d+\.?\d+)"), 2
                )
            if days > number(terms, rf"{action}\w+ within (\d+) days"):
                episode.call("message", content=f"I'm sorry, I can't {action} the {line['title']}: it is too late.")
            elif agrees(episode, actions=[{"action": action, "order_id": order["order_id"], **item}]):
                episode.call(f"{action}_items", order_id=order["order_id"], items=[item])
