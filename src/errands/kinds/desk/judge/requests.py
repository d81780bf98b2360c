"""The messages of one request to the judge."""

import base64
import re
from collections.abc import Sequence
from itertools import count

from errands.core.codec import JsonObject
from errands.files.documents import Image
from errands.kinds.desk.judge.evidence import Case, Exhibit
from errands.kinds.desk.judge.wording import phrase, prompt
from errands.models.fence import fence, unique_tag


def messages(case: Case, background: Sequence[Exhibit], work: Sequence[Exhibit], advice: str = "") -> list[JsonObject]:
    """The system message and the case. Each file, and the request, is fenced as data with its text unchanged."""
    exhibits = [*background, *work]
    fenced = [(each.name, each.text, [image.label for image in each.images]) for each in exhibits]
    tag, numbers = unique_tag([case.request, fenced]), count(1)

    def block(exhibit: Exhibit) -> str:
        numbered = [(next(numbers), image.label) for image in exhibit.images]
        labels = [phrase("picture", number=number, label=label) for number, label in numbered]
        lines = [f"{exhibit.role}: {' '.join(exhibit.name.split())}", "", exhibit.text.strip(), *labels]
        return "\n".join([fence("\n".join(lines), tag), *(f"<{tag}:{number}>" for number, _ in numbered)])

    text = prompt(
        "case",
        request=fence(f"request\n\n{case.request}", tag),
        background="\n\n".join(map(block, background)) or phrase("no_background"),
        work="\n\n".join(map(block, work)),
        rubric="\n".join(
            phrase("penalty" if criterion.weight < 0 else "requirement", index=index, content=criterion.content)
            for index, criterion in enumerate(case.criteria)
        ),
        instruction=f"{advice}\n\n{phrase('whole', last=len(case.criteria) - 1)}".strip(),
    )
    images = [image for exhibit in exhibits for image in exhibit.images]
    content = _with_pictures(re.split(rf"<{tag}:\d+>", text), images) if images else text
    return [{"role": "system", "content": prompt("system", tag=tag)}, {"role": "user", "content": content}]


def with_remark(request: Sequence[JsonObject], remark: str) -> list[JsonObject]:
    """It joins the last message, since some models take no two user messages in a row."""
    content = request[-1]["content"]
    longer = f"{content}\n\n{remark}" if isinstance(content, str) else [*content, {"type": "text", "text": remark}]
    return [*request[:-1], {**request[-1], "content": longer}]


def _with_pictures(texts: Sequence[str], images: Sequence[Image]) -> list[JsonObject]:
    """Each picture comes right after the block of its file."""
    parts: list[JsonObject] = []
    for number, (before, image) in enumerate(zip(texts, images, strict=False), 1):
        url = f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}"
        parts.append({"type": "text", "text": before + phrase("picture_caption", number=number)})
        parts.append({"type": "image_url", "image_url": {"url": url}})
    return [*parts, {"type": "text", "text": texts[-1]}]
