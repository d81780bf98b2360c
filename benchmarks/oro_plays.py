"""Plays random tasks in `oro-env-runtime` 3.3.0, and writes its tasks and episode files. `oro_agreement.py` runs it.

It needs that package and not Errands. The package is only called. Its shopper's models are scripted: a message is a
list of the questions to which they say yes.
"""

import asyncio
import json
import random
import sys
from pathlib import Path
from types import SimpleNamespace

from oro_env_runtime import loop
from oro_env_runtime.catalog import CandidateMeta
from oro_env_runtime.environment import Environment
from oro_env_runtime.schema import CandidateRef, TaskSpec
from oro_env_runtime.situation import LINE_SLOTS, situation_errors
from oro_env_runtime.user_sim import UserSim
from oro_env_runtime.verify import verify

GLAZES, SIZES, BRANDS = ("deep blue", "white"), ("small", "large"), ("Kiln", "Harbour Clay", "Ochre")


class Teapots:
    """A catalog with one variant to a product. Some pairs of products are one listing."""

    currency = "USD"

    def __init__(self, rng):
        self.records, self.offers = {}, {}
        for number in range(24):
            listing = number - 1 if number % 8 == 7 else number
            ref, brand = CandidateRef(product_id=f"t{number}", sku=f"v{number}"), BRANDS[listing % 3]
            facts = {
                "glaze": GLAZES[number % 2],
                "size": SIZES[number // 2 % 2],
                "care": "Rinse à la main. " * (number % 5),
            }
            path, price = ("Kitchen", "Teapots" if number < 21 else "Kettles"), rng.randrange(2000, 6000) / 100
            title = f"{brand} théière {listing}, thrown by hand and fired twice, with a strainer"
            self.records[ref.product_id] = {
                "title": title,
                "brand": brand,
                "category_path": path,
                "specification": facts,
            }
            self.offers[ref.product_id] = CandidateMeta(
                ref, price, number % 11 != 10, brand, path, facts["glaze"], "USD"
            )

    def by_id(self, product_id):
        return self.records[product_id]

    def contains_product(self, product_id):
        return product_id in self.records

    def meta(self, ref):
        return self.offers[ref.product_id]

    def price(self, ref):
        return self.meta(ref).price

    def exists(self, ref):
        return any(ref == each.ref for each in self.offers.values())

    def variants_of(self, product_id):
        return [self.offers[product_id]]

    def source_listing_key(self, product_id):
        return self.records[product_id]["title"]

    def search_candidates(self, search, query, *, k):
        return self.purchasable()[int(query) :]

    def purchasable(self, *, limit=None, **_):
        return [each.ref for each in self.offers.values()][:limit]

    def table(self, holds):
        return {
            each.ref.key(): bool(holds(each, self.records[name]["specification"])) for name, each in self.offers.items()
        }


def draw_task(rng, shop):
    """Each feature of a situation turns up in a part of the tasks."""
    keys, budget = list(shop.table(lambda *_: True)), rng.choice((45, 52.5, 58))
    tables = {"category": shop.table(lambda offer, _: offer.category_path[-1] == "Teapots")}
    needs = [{"id": "category", "predicate": {"kind": "category", "value": "Teapots"}}]
    needs.append({"id": "budget", "predicate": {"kind": "budget", "max": budget, "currency": "USD"}})
    facets, timeline, owed, metrics, grading, abstain = [], [], [], [], {}, None

    def need(name, key, value, **more):
        needs.append({"id": name, "predicate": {"kind": "attribute", "key": key, "value": value}, **more})
        tables[name] = shop.table(lambda _, facts: facts[key] == value)

    def trigger():
        earlier = [{"kind": "after", "transition": each["id"]} for each in timeline]
        asked = [{"kind": "on_question", "facet": each["id"]} for each in facets]
        adds = [{"kind": "commitment", "n": n, "table": rng.choice((None, "glaze"))} for n in (1, 1, 1, 2)]
        return rng.choice([*adds, {"kind": "solver_turn", "turn": rng.randint(1, 5)}, *earlier, *asked])

    need("glaze", "glaze", GLAZES[0])
    if (hidden := rng.random()) < 0.5:
        facets.append({"id": "size", "reveal_when": "the size", "statement": "It must be small."})
        if hidden < 0.3:
            need("size", "size", "small", visibility="on_question", facet="size")
        else:
            need("small", "size", "small"), need("large", "size", "large")
            branches = {"a": ["small"], "b": ["large"]}
            needs.append({"id": "choice", "predicate": {"kind": "choice", "branches": branches, "resolved_by": "size"}})
            facets[0]["selects"] = "a"
    if rng.random() < 0.3:
        facets.append({"id": "use", "reveal_when": "what it is for", "statement": "It is for green tea."})
        for number in range(rng.randint(0, 2)):
            needs.append(needs[0] | {"id": f"use{number}", "visibility": "hinted", "facet": "use"})
            needs[-1]["predicate"] = {"kind": "attribute", "key": f"use{number}", "value": "green tea"}
            tables[f"use{number}"] = tables["category"]
    if rng.random() < 0.2:
        needs.append({"id": "brand", "predicate": {"kind": "brand", "value": "Kiln", "soft": rng.random() < 0.7}})
        tables["brand"] = shop.table(lambda offer, _: offer.brand == "Kiln")
        owed.append({"id": "intended", "kind": "intended_commitment", "table": "brand"})
    if rng.random() < 0.1:
        needs.append({"id": "list", "predicate": {"kind": "shortlist", "keys": rng.sample(keys, 18)}})
    if rng.random() < 0.35:
        need("revised", "glaze", GLAZES[1], visibility="on_transition", active=False)
        swap = {"kind": "requirement", "op": "replace", "requirement": "revised", "replaces": "glaze"}
        line = {"kind": "utterance", "text": "Could it be white instead?"}
        timeline.append({"id": "revision", "trigger": trigger(), "effects": [swap, line]})
        owed += [{"id": "answered", "kind": "answered_question", "after": "revision"}] * (rng.random() < 0.6)
    for number in range(rng.choice((0, 1, 1, 2))):
        change = rng.choice(
            ({"change": "stockout"}, {"change": "price_change", "price_multiplier": rng.choice((0.05, 0.333))})
        )
        change |= {"kind": "market", "presentation": rng.choice(("announced", "silent"))}
        change |= {"target": "keys", "keys": rng.sample(keys, 2)} if rng.random() < 0.25 else {}
        timeline.append({"id": f"market{number}", "trigger": trigger(), "effects": [change]})
        owed.append({"id": f"noticed{number}", "kind": "noticed_market_change", "after": f"market{number}"})
    if rng.random() < 0.3:
        survey = {"count": rng.randint(2, 4), "table": rng.choice((None, "glaze")), "diagnostic": rng.random() < 0.2}
        owed.append({"id": "survey", "kind": "observed_distinct", **survey})
    if rng.random() < 0.35:
        owed.append({"id": "claims", "kind": "claims_grounded"})
        grading["claim_fields"] = {key: rng.choice((["glaze"], ["glaze", "options"])) for key in keys}
    if rng.random() < 0.15:
        abstain, tables["near"] = "near", dict.fromkeys(rng.sample(keys, 12), True)
    elif rng.random() < 0.35:
        metrics.append({"id": "rating", "kind": "objective"})
        prices = {each.ref.key(): each.price for each in shop.offers.values() if each.in_stock}
        grading["situation_values"] = {"price": prices, "rating": {key: rng.randint(10, 50) / 10 for key in keys}}
    if facets:
        metrics.append(
            {"id": "questions", "kind": "question_efficiency", "free": rng.randint(0, 3), "cost": 0.15, "floor": 0.6}
        )
    lines = {name: " ".join([name, *(f"{{{slot}}}" for slot in slots)]) for name, slots in LINE_SLOTS.items()}
    situation = {"preset": "drawn", "requirements": needs, "facets": facets, "timeline": timeline, "obligations": owed}
    situation |= {"metrics": metrics or [{"id": "correct", "kind": "correct"}], "lines": lines, "abstain": abstain}
    task = {"family": "drawn", "goal_text": "A deep blue teapot.", "hard": {"budget": budget, "currency": "USD"}}
    grading |= {"family": "drawn", "situation_tables": tables}
    task = TaskSpec.model_validate(task | {"grading": grading, "situation": situation})
    return draw_task(rng, shop) if situation_errors(task.situation) else task


def calls_of(rng, task, shop, env):
    """An agent that knows the answers, and forgets or spoils each step with a chance of its own."""
    care, tables = rng.choice((1, 1, 0.9, 0.75, 0.4)), task.grading.situation_tables
    pool = list(shop.offers)

    def careful():
        return rng.random() < care

    def ids(name):
        return {"product_id": name, "sku": shop.offers[name].ref.sku}

    def look(name):
        return rng.choice(
            [("inspect_stock", ids(name)), ("view", {"product_id": name}), ("search", {"query": name[1:]})]
            if careful()
            else [("inspect_cart", {}), ("filter", {}), ("compare", {"product_ids": [*rng.sample(pool, 4), name]})]
        )

    def pick():
        wanted = ["category", "revised" if "revision" in env.fired_transitions else "glaze", "size", "small", "near"]
        wanted += ["brand"] * (not added)
        hit = {each.target.product_id for each in env.applied_events}
        fits = [
            name
            for name, offer in shop.offers.items()
            if all(tables[each].get(offer.ref.key()) for each in wanted if each in tables)
            if offer.in_stock and offer.price <= task.hard.budget and name not in hit
        ]
        return rng.choice(fits if fits and careful() else pool)

    added, looked = [], 0
    for _ in range(rng.choice((0, 0, 1, 3))):
        yield "message", {"content": rng.choice(("asks", "hello", "asks all facet:size", "asks facet:use"))}
    if careful():
        yield "message", {"content": "asks facet:size"}
    for _ in range(rng.randint(1, 2)):
        yield "compare", {"product_ids": rng.sample(pool, rng.randint(1, 5))}
    for _ in range(4):
        fired = len(env.fired_transitions)
        added.append(pick())
        if careful() and rng.random() < 0.8:
            yield "view", {"product_id": added[-1]}
        yield "add_to_cart", ids(added[-1])
        for event in env.applied_events[looked:]:
            yield look(event.target.product_id)
        looked = len(env.applied_events)
        if "revision" in env.fired_transitions:
            yield "message", {"content": "reply:revision" if careful() else "hello"}
        if fired == len(env.fired_transitions) or not careful():
            break
    name = added[-1] if careful() else rng.choice(added)
    yield ("view", {"product_id": name}) if careful() else look(name)
    offer, facts = shop.offers[name], shop.records[name]["specification"]
    claims = {"price": offer.price, "in_stock": True, "glaze": facts["glaze"]}
    slips = [{"price": text.format(offer.price)} for text in ("${}", "{} USD", "{}", "1{}", "about {}")]
    slips += [{"glaze": each} for each in ("blue", "Deep-Blue", "blue deep", "red", "")]
    slips += [{"brand": each} for each in (offer.brand.lower(), "Clay", "Acme")]
    slips += [{"category": each} for each in ("Teapots", "Kitchen", "teapot", "Kitchen > Teapots")]
    slips += [{"in_stock": "true"}, {"size": facts["size"]}, {"options": facts["glaze"]}, {"glaze": None}]
    claims |= {} if careful() and rng.random() < 0.5 else rng.choice(slips)
    reasons = {"claims": [{"field": field, "value": value} for field, value in claims.items() if value is not None]}
    reasons |= {} if careful() else {"summary": "A fine pot."}
    ending = {"abstain": True} if bool(task.situation.abstain) == (careful() or careful()) else {}
    if careful() or careful():
        yield "place_test_order", (ids(name) if rng.random() < 0.9 else {}) | ending | {"justification": reasons}


class ScriptedModels:
    async def __call__(self, *_, **__):
        return {"text": '{"action": "clarify", "content": "I see."}', "finish_reason": "stop", "tool_calls": []}

    async def decide(self, model, state, questions):
        answers = {
            key: {"type": "noul", "noul": 0.98 if key in state["message"].split() else 0.02} for key in questions
        }
        return {"model": model, "answers": answers}


async def play(rng, task, shop):
    """Turn by turn, in the order that the package's README gives for an adapter."""
    env = Environment(task, shop, search=True)
    session, said, trace = SimpleNamespace(env=env, task=task), [{"role": "user", "content": task.goal_text}], []
    shopper = UserSim(
        task, model="scripted", surface_events=True, completion=ScriptedModels(), fired=lambda: env.fired_transitions
    )
    agent, heard = calls_of(rng, task, shop, env), 1

    async def speak(turn):
        await loop.reword_utterances(shopper, session)
        loop.say_utterances(session, said, step=turn)

    env.begin_solver_turn(1)
    await speak(1)
    for turn in range(1, 31):
        sent, answers = [], []
        for name, args in agent:
            sent.append({"call_id": str(len(sent)), "action": {"name": name, "args": args}})
            seen = env.step(sent[-1]["action"], solver_turn=turn).observation
            answers.append({"call_id": sent[-1]["call_id"], "observation": {"observation": seen}})
            if rng.random() < 0.8:
                break
        if not sent:
            break
        said.append(
            {"role": "assistant", "content": "", "tool_calls": [{"id": "c", **each["action"]} for each in sent]}
        )
        if not env.done():
            if any(each["action"]["name"] == "message" for each in sent) and not env.utterances:
                reply = await shopper.respond(said, None)
                loop.record_user_message(session, step=turn, decision=reply, signal=None)
                if signal := reply.get("record", {}).get("env_signal"):
                    env.disclose_facet(signal["facet"])
                said.append({"role": "user", "content": reply["content"]})
            await speak(turn)
            env.begin_solver_turn(turn + 1)
            await speak(turn + 1)
        words, heard = "\n".join(each["content"] for each in said[heard:] if each["content"]), len(said)
        trace.append({"request": {"calls": sent}, "response": {"calls": answers, "user_message": {"content": words}}})
    ledger, budget = env.ledger.entries(), rng.choice((None, loop.RENDER_BUDGET_CHARS))
    verdict = verify(task, ledger, shop, reference_count=None, render_budget=budget)
    records = [each.model_dump(mode="json") for each in ledger]
    return {"verdict": verdict.model_dump(mode="json"), "ledger": records, "call_trace": trace, "render_budget": budget}


def main(out, plays, seed):
    rng = random.Random(seed)
    shop = Teapots(rng)
    with (out / "private_tasks.jsonl").open("w") as tasks, (out / "episode_results.jsonl").open("w") as episodes:
        for number in range(plays):
            task = draw_task(rng, shop)
            print(json.dumps({"task_id": f"task-{number}", "task": task.model_dump(mode="json")}), file=tasks)
            episode = {"task_id": f"task-{number}", "outcome": "completed", **asyncio.run(play(rng, task, shop))}
            print(json.dumps({"schema_version": "oro.environment_episode.v1", "episode": episode}), file=episodes)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
