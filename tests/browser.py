"""Driving the editor in Chromium."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


class Editor:
    """The page, addressed in the photo's own pixels."""

    def __init__(self, page):
        self.page = page

    def at(self, x, y):
        script = """async ([x, y]) => {
            const { canvas, toScreen } = await import("/page/stage.js");
            const [{ left, top }, at] = [canvas.getBoundingClientRect(), toScreen(x, y)];
            return [left + at[0], top + at[1]];
        }"""
        return self.page.evaluate(script, [x, y])

    def upload(self, name, data):
        self.page.set_input_files("#file", {"name": name, "mimeType": "application/octet-stream", "buffer": data})
        self.opened(name)

    def opened(self, name):
        self.page.locator("#title", has_text=name).wait_for()
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def drag(self, x0, y0, x1, y1):
        self.page.mouse.move(*self.at(x0, y0))
        self.page.mouse.down()
        self.page.mouse.move(*self.at(x1, y1), steps=3)
        self.page.mouse.up()
        self.settle()

    def settle(self):
        self.page.wait_for_selector("body[data-status=ready]")

    def export(self, format):
        self.page.click("#export")
        with self.page.expect_download() as download:
            self.page.click(f"[data-format={format}]")
        return download.value.path().read_bytes()
