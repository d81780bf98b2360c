"""The program that drives Chromium inside the sandbox, where it can import nothing of the desk.

It reads a job from standard input, and writes a list of visits to the descriptor that its argument names.
"""

import asyncio
import base64
import io
import json
import os
import sys
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from PIL import Image
from playwright.async_api import (
    Browser,
    ConsoleMessage,
    Dialog,
    ElementHandle,
    Error,
    Page,
    Request,
    async_playwright,
)

HEIGHT = 800
STRIP, MOST_STRIPS = 1500, 4
MOST_MESSAGES, LONGEST_MESSAGE = 20, 500
LOAD_MS, ACTION_MS, SETTLE_MS, LATE_MS = 40_000, 8000, 400, 3000
LONGEST_WAIT = 8.0
SAME_SHADE = 4  # Of 255.
NO = ("false", "no", "off", "0", "")


class StepError(Exception):
    """A step cannot be done on this page."""


class Visitor:
    """One visit: it does the steps, and fills `seen` with the fields of a Visit as it goes."""

    def __init__(self, page: Page, job: dict[str, Any]) -> None:
        self.page, self.job = page, job
        self.seen: dict[str, Any] = {"readings": [], "errors": [], "console": [], "missing": [], "offline": {}}
        self.doing = "Loading"
        self.field: ElementHandle | None = None  # The last one that was filled.
        page.set_default_timeout(ACTION_MS)
        page.on("pageerror", self.on_error)
        page.on("console", self.on_console)
        page.on("dialog", self.on_dialog)
        page.on("requestfailed", self.on_failed_request)

    def record(self, kind: str, message: str) -> None:
        message = unquote(message.replace(f"{self.job['folder']}/", ""))[:LONGEST_MESSAGE]
        if message not in self.seen[kind] and len(self.seen[kind]) < MOST_MESSAGES:
            self.seen[kind].append(message)

    def on_error(self, error: Error) -> None:
        frames = [line.strip() for line in (error.stack or "").splitlines() if line.strip().startswith("at ")]
        self.record("errors", " ".join([f"{error.name or 'Uncaught'}: {error.message}", *frames[:1]]))

    def on_console(self, message: ConsoleMessage) -> None:
        if message.type in ("error", "warning") and not message.text.startswith("Failed to load resource"):
            self.record("console", f"{message.type}: {message.text}")

    async def on_dialog(self, dialog: Dialog) -> None:
        self.record("console", f"{dialog.type}: {dialog.message}")
        with suppress(Error):
            await dialog.accept()

    def on_failed_request(self, request: Request) -> None:
        if request.url.startswith("file:"):
            if "FILE_NOT_FOUND" in (request.failure or ""):
                self.record("missing", request.url)
        elif request.url.startswith("http") and len(self.seen["offline"]) < 10 * MOST_MESSAGES:
            self.seen["offline"][request.url[:LONGEST_MESSAGE]] = request.resource_type

    async def visit(self, steps: list[dict[str, str]]) -> None:
        await self.page.goto(self.job["url"], timeout=LOAD_MS)
        await self.page.wait_for_timeout(SETTLE_MS)
        for number, step in enumerate(steps, 1):
            self.doing = f"Step {number} ({step['action']} {step['label'] or step['value']!r})"
            try:
                await getattr(self, step["action"])(step["label"], step["value"])
            except (StepError, Error) as error:
                self.fail(error)
                break
        self.doing = "Looking at the page"
        if steps:
            await self.page.wait_for_timeout(SETTLE_MS)
        if self.job["screenshots"]:
            await self.look()
            if self.seen["is_blank"]:  # It may draw itself late.
                await self.page.wait_for_timeout(LATE_MS)
                await self.look()
        self.seen |= await self.page.evaluate(self.helper("contents"))

    def fail(self, why: object) -> None:
        cause = str(why).partition("\n")[0].replace(f"{self.job['folder']}/", "").rstrip(".")
        self.seen.setdefault("failure", f"{self.doing} failed: {cause[:LONGEST_MESSAGE]}.")

    def helper(self, name: str) -> str:
        return f"(argument) => {{ {self.job['helpers']}; return {name}(argument); }}"

    async def look(self) -> None:
        most = STRIP * MOST_STRIPS
        height = await self.page.evaluate(self.helper("scrollThrough"), most)
        png = await self.page.screenshot(
            full_page=True,
            clip={"x": 0, "y": 0, "width": 2 * self.job["width"], "height": most},
            animations="disabled",
            timeout=LOAD_MS,
        )
        whole, strips = Image.open(io.BytesIO(png)).convert("RGB"), []
        for top in range(0, whole.height, STRIP):
            strip = whole.crop((0, top, whole.width, min(top + STRIP, whole.height)))
            strip.thumbnail((STRIP, STRIP))
            strip.save(file := io.BytesIO(), "JPEG", quality=85)
            strips.append(base64.b64encode(file.getvalue()).decode())
        shades = [shade for shade, pixels in enumerate(whole.convert("L").histogram()) if pixels]
        is_blank = shades[-1] - shades[0] <= SAME_SHADE or not await self.page.evaluate(self.helper("hasContent"))
        self.seen |= {"screenshots": strips, "is_cut": height > most, "is_blank": is_blank}

    async def find(self, finder: str, label: str, value: str = "") -> ElementHandle:
        """What a step has just set off may take a moment to appear."""
        for _ in range(5):
            if label.startswith("css="):
                element = await self.page.query_selector(label)
            else:
                element = (await self.page.evaluate_handle(self.helper(finder), [label, value])).as_element()
            if element:
                return element
            await self.page.wait_for_timeout(SETTLE_MS)
        raise StepError("nothing visible has that label")

    async def click(self, label: str, value: str) -> None:
        self.field = None
        await (await self.find("clickable", label)).click()

    async def fill(self, label: str, value: str) -> None:
        self.field = field = await self.find("field", label, value)
        kind = await field.evaluate("field => field.type")
        if kind in ("select-one", "select-multiple"):
            if (index := await self.page.evaluate(self.helper("optionIndex"), [field, value])) < 0:
                raise StepError(f"the list has no option {value!r}")
            await field.select_option(index=index)
        elif kind in ("checkbox", "radio"):  # Pages often hide the box itself, and draw their own.
            wanted = kind == "radio" or value.strip().lower() not in NO
            await field.evaluate("(box, wanted) => box.checked === wanted || box.click()", wanted)
        else:
            await field.fill(value)
            await field.press("Shift")  # Some pages listen for keys, and some for leaving the field.
            await field.evaluate("field => field.blur()")

    async def press(self, label: str, value: str) -> None:
        field = await self.find("field", label) if label else self.field
        await (field.press(value) if field else self.page.keyboard.press(value))

    async def read(self, label: str, value: str) -> None:
        await self.page.wait_for_timeout(SETTLE_MS)
        element = await self.find("labelled", label)
        self.seen["readings"].append(await self.page.evaluate(self.helper("reading"), [element, label]))

    async def wait(self, label: str, value: str) -> None:
        try:
            await asyncio.sleep(min(LONGEST_WAIT, float(value or 1)))
        except ValueError:
            raise StepError("`value` must be a number of seconds") from None


async def visit(browser: Browser, job: dict[str, Any], steps: list[dict[str, str]], seconds: float) -> dict[str, Any]:
    context = await browser.new_context(
        viewport={"width": job["width"], "height": HEIGHT}, locale="en-US", timezone_id="UTC", offline=True
    )
    visitor = Visitor(await context.new_page(), job)
    try:
        await asyncio.wait_for(visitor.visit(steps), seconds)
    except TimeoutError:
        visitor.fail("the page stopped answering")
    except Error as error:
        visitor.fail(error)
    await context.close()
    return visitor.seen


async def main() -> None:
    job = json.load(sys.stdin)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=job["program"], args=["--no-zygote"])
        visits = [await visit(browser, job, **each) for each in job["visits"]]
    with os.fdopen(int(sys.argv[1]), "w", encoding="utf-8", errors="replace") as answer:
        json.dump(visits, answer, ensure_ascii=False)


if __name__ == "__main__":
    asyncio.run(main())
