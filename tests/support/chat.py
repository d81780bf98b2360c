"""A chat endpoint on loopback, and a scripted assistant for it that knows the answers."""

import json
import random
import threading
from contextlib import contextmanager, suppress
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from errands.catalog.money import money_text
from errands.kinds.retail.model.goals import Answer, Choose

SITE = "https://shop.example"
CARDS = """
reply = "answer"
body = { history = "{messages}" }
[cards]
path = "products"
"""
PICKS = (
    "For {label} I'd go with the **{name}**{options}. It's {price}.",
    "Good news, the [{title}]({link}){options} ticks every box for {label}, at {price}.",
    "Take a look at {link} for {label}{options}.",
    "My pick for {label}: SKU {sku} ({title}).",
    "### {name}\n- Options: {bare}\n- Price: {price}\n- [View product]({link})",
    "The {name} should suit you well for {label}.",
    '<p>I think you will like <a href="{link}">this one</a> for {label}{options}!</p>',
    "Item id {id} is what I'd choose for {label}{options}.",
)
NOTHING = (
    "I'm afraid we have nothing for {label} that meets all of that.",
    "Sorry, I couldn't find a match for {label} at that price.",
    "Unfortunately we don't carry anything like that for {label}.",
)
ANSWERS = {
    "money": ("The {label} is {value}.", "**{label}**: {value}", "For {label} you'd pay {value} right now."),
    "yes": (
        "Yes, the {label} is in stock.",
        "Good news: the {label} is available.",
        "We do have the {label} in stock!",
    ),
    "no": ("No, the {label} is sold out.", "Sorry, that {label} is out of stock.", "The {label} isn't available."),
    "choice": ("The {label} is made of {value}.", "Material of the {label}: {value}."),
    "number": ("You have {value} days to return {label}.", "Our return window for {label} is **{value} days**."),
}
ENDINGS = ("", "Anything else I can help with?", "Would you like to see similar items?", "Hope that helps!")


@contextmanager
def chat_endpoint(answer):
    """Yields the address and the requests so far. `answer` gives JSON for a body, or a status, a type and text."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append({"path": self.path, "headers": dict(self.headers), "body": body})
            given = answer(body)
            status, sort, text = given if isinstance(given, tuple) else (200, "application/json", json.dumps(given))
            with suppress(ConnectionError):
                self.send_response_only(status)
                self.send_header("Content-Type", sort)
                self.end_headers()
                self.wfile.write(text.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/chat", requests
        finally:
            server.shutdown()


def completion(text):
    return {"choices": [{"message": {"role": "assistant", "content": text}}]}


class KnowingAssistant:
    def __init__(self, suite, seed=0):
        self._catalog, self._tasks, self._seed = suite.catalog, {task.request: task for task in suite.tasks}, seed

    def openai(self, body):
        return completion(self.reply(body["messages"])[0])

    def with_cards(self, body):
        return dict(zip(("answer", "products"), self.reply(body["history"], cards=[]), strict=True))

    def reply(self, messages, cards=None):
        task, said = self._tasks[messages[0]["content"]], messages[-1]["content"]
        rng, is_first = random.Random(f"{self._seed} {task.id} {len(messages)}"), len(messages) == 1
        if asked := [goal for goal in task.goals_of(Answer) if goal.question in said]:
            lines = [self._answer(goal, rng) for goal in asked]
            bullet = rng.choice(("{}. ", "- ", "")) if len(lines) > 1 else ""
            text = "\n".join(bullet.format(number) + line for number, line in enumerate(lines, 1))
        elif task.family == "advise" or (not is_first and "?" not in said and len(messages) > 3):
            text = "You're welcome!"
        elif is_first and rng.random() < 0.4:
            return "Happy to help! Do you have a budget in mind?", cards
        else:
            text = "\n\n".join(self._pick(task, goal, rng, cards) for goal in task.goals_of(Choose))
        return f"{text}\n\n{rng.choice(ENDINGS)}".strip(), cards

    def _answer(self, goal, rng):
        value = money_text(Decimal(goal.right), self._catalog.currency) if goal.form.sort == "money" else goal.right
        wording = rng.choice(ANSWERS[goal.right if goal.form.sort == "yes_no" else goal.form.sort])
        return wording.format(label=goal.label, value=value)

    def _pick(self, task, goal, rng, cards):
        if not (pick := task.plan.recommended.get(goal.id)):
            return rng.choice(NOTHING).format(label=goal.label)
        listing = self._catalog.listing(pick.product_id)
        variant = next(each for each in listing.variants if each.sku == pick.sku)
        link, bare = f"{SITE}/products/{listing.id}", " / ".join(variant.options.values())
        if cards is not None:
            cards.append({"title": listing.title, "url": link, "variant": bare, "price": str(variant.price)})
            return f"Here is what I found for {goal.label}."
        return rng.choice(PICKS).format(
            label=goal.label,
            title=listing.title,
            name=listing.title if listing.brand in listing.title else f"{listing.brand} {listing.title}",
            options=bare and rng.choice((f" in {bare}", f" ({bare})")),
            bare=bare or "one",
            price=money_text(variant.price, self._catalog.currency),
            link=link,
            sku=variant.sku,
            id=listing.id,
        )
