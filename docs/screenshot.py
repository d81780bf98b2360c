"""Makes the README's picture of the viewer: python docs/screenshot.py

It shows a real failure of `examples/rule_based.py`, cut down to one round of questions. It needs Chromium, and looks
best with the Inter font installed.
"""

import io
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import errands
from errands.runs.run import Run

DOCS = Path(__file__).resolve().parent
WINDOW = {"width": 1200, "height": 1000}


def telling_failure(run: Run) -> str:
    """The shortest episode that ordered the wrong item because of something that it never asked."""
    missed = (
        result
        for result in run.standing()
        if any("would have said so if asked" in reason for reason in result.verdict.reasons.values())
    )
    return min(missed, key=lambda result: (len(result.verdict.reasons), result.calls)).task_id


def capture(address: str) -> Image.Image:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=WINDOW, device_scale_factor=1.5, color_scheme="light")
        page.goto(address)
        last = page.locator("#choice").bounding_box()
        page.set_viewport_size(WINDOW | {"height": round(last["y"] + last["height"]) + 20})
        return Image.open(io.BytesIO(page.screenshot()))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = (DOCS.parent / "examples" / "rule_based.py").read_text()
        (agent := Path(folder, "hasty.py")).write_text(source.replace("range(3)", "range(1)"))
        run = errands.run(agent=agent, out=Path(folder, "hasty"))
        command = [sys.executable, "-m", "errands", "view", folder, "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as viewer:
            try:
                site = re.search(r"http://\S+", viewer.stderr.readline())[0]
                picture = capture(f"{site}/runs/hasty/episode?task={telling_failure(run)}")
            finally:
                viewer.terminate()
    small = picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    small.save(DOCS / "viewer.png", optimize=True)


if __name__ == "__main__":
    main()
