"""What the place of a fact says, for a person who reviews an episode."""

from errands.kinds.retail.model.layer import OrderLine
from errands.kinds.retail.model.task import RetailTask


def source_text(task: RetailTask, source: str) -> str:
    """Empty where the task does not hold it, as for a product's own page."""
    layer, (sort, _, name) = task.layer, source.partition(":")
    facts = (fact for subject in task.customer.subjects for fact in subject.facts.values())
    texts = {
        "order": (" ".join((*map(_line, each.lines), each.note)) for each in layer.account.orders if each.id == name),
        "note": (each.text for each in layer.account.notes if each.id == name),
        "help": (each.text for each in layer.pages if each.id == name),
        "offer": (each.text for each in layer.offers if each.code == name),
        "page": (each.text for each in layer.notes.get(name, ())),
        "said": (fact.text for fact in facts if fact.id == name),
        "late": (each.text for number, each in enumerate(task.customer.afterthoughts, 1) if str(number) == name),
    }
    return " ".join(dict.fromkeys(texts.get(sort, ()))).strip()


def _line(line: OrderLine) -> str:
    options = f" ({', '.join(line.options.values())})" * bool(line.options)
    return f"{line.quantity} of {line.title}{options}{f' for {line.recipient}' * bool(line.recipient)}. {line.note}"
