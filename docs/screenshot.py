"""Makes the README's picture of the viewer: python docs/screenshot.py

It shows a real failure of the retail baseline. It needs Chromium, and looks best with the Inter font installed.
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
    """The shortest visit in which it ordered the wrong thing, for want of a fact that it never found."""
    missed = (each for each in run.standing() if each.verdict.failure == "missed_fact" and each.family != "advise")
    return min(missed, key=lambda result: (len(result.verdict.reasons), result.calls)).task_id


def capture(address: str) -> Image.Image:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=WINDOW, device_scale_factor=1.5, color_scheme="light")
        page.goto(address)
        last = page.locator("#steps").bounding_box()
        page.set_viewport_size(WINDOW | {"height": min(round(last["y"] + last["height"]) + 20, 1300)})
        return Image.open(io.BytesIO(page.screenshot()))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = errands.run(kind="retail", level=(2, 4), out=Path(folder, "baseline"))
        command = [sys.executable, "-m", "errands", "view", folder, "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as viewer:
            try:
                site = re.search(r"http://\S+", viewer.stderr.readline())[0]
                picture = capture(f"{site}/runs/baseline/episode?task={telling_failure(run)}")
            finally:
                viewer.terminate()
    small = picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    small.save(DOCS / "viewer.png", optimize=True)


if __name__ == "__main__":
    main()
