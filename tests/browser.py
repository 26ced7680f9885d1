"""Driving the editor in a browser."""

import os
import shutil
import threading
from contextlib import contextmanager
from urllib.request import urlopen

import numpy as np
import uvicorn
from playwright.sync_api import sync_playwright

from figureground.server import Settings, listen
from tests.pictures import decoded
from tests.processes import wait_until


def _program(variable, *names):
    return os.environ.get(variable) or next(filter(None, map(shutil.which, names)), None)


CHROMIUM = _program("CHROMIUM", "chromium", "chromium-browser", "google-chrome")
FIREFOX = _program("FIREFOX", "firefox-esr", "firefox")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


class Service:
    """The service in a thread. Started again, it has the same address and remembers nothing."""

    def __init__(self, source=None):
        self.source, self.port = source, 0

    def start(self):
        listener = listen(Settings(self.source), "127.0.0.1", self.port)
        self.port, self.address = listener.port.getsockname()[1], listener.url
        self._server = uvicorn.Server(uvicorn.Config(listener.app, log_level="warning", timeout_graceful_shutdown=5))
        self._thread = threading.Thread(target=self._server.run, args=[[listener.port]])
        self._thread.start()
        wait_until(lambda: self._server.started)
        return self

    def stop(self, *_):
        self._server.should_exit = True
        self._thread.join()

    def restart(self):
        self.stop()
        self.start()

    __enter__, __exit__ = start, stop


class Editor:
    """The page, addressed in the photo's own pixels."""

    def __init__(self, page):
        self.page = page

    def state(self, expression):
        return self.page.evaluate(f"import('/page/store.js').then(({{ state }}) => {expression})")

    def until(self, condition):
        wait_until(lambda: self.state(condition))

    def at(self, x, y):
        view, stage = self.state("state.view"), self.page.locator("#stage").bounding_box()
        return stage["x"] + view["x"] + x * view["zoom"], stage["y"] + view["y"] + y * view["zoom"]

    def upload(self, name, data):
        self.page.set_input_files("#file", {"name": name, "mimeType": "application/octet-stream", "buffer": data})
        self.opened(name)

    def opened(self, title):
        self.page.locator("#title", has_text=title).wait_for()
        self.settle()

    def settle(self):
        self.page.wait_for_selector("body[data-status=ready] #scene[aria-busy=false]", state="attached")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def draw(self, x0, y0, x1, y1):
        self.page.mouse.move(*self.at(x0, y0))
        self.page.mouse.down()
        self.page.mouse.move(*self.at(x1, y1))
        self.page.mouse.up()

    def drag(self, *corners):
        self.draw(*corners)
        self.settle()

    def click(self, x, y):
        self.page.mouse.click(*self.at(x, y))
        self.settle()

    def rename(self, name):
        self.page.keyboard.press("l")
        self.page.keyboard.type(name)
        self.page.keyboard.press("Enter")
        self.page.wait_for_selector("#stage:focus")
        self.settle()

    def names(self):
        """From front to back."""
        return self.page.locator("#objects .select span").all_inner_texts()

    def shown(self, x0, y0, x1, y1):
        """The colour on screen at the centre of each pixel of a box of the photo."""
        self.settle()
        view, url = self.state("state.view"), self.page.evaluate("document.getElementById('scene').toDataURL()")
        with urlopen(url) as picture:
            screen = decoded(picture.read())
        rows = ((np.arange(y0, y1) + 0.5) * view["zoom"] + view["y"]).astype(int)
        columns = ((np.arange(x0, x1) + 0.5) * view["zoom"] + view["x"]).astype(int)
        return screen[rows[:, None], columns, :3]

    def export(self, format):
        self.page.click("#export")
        with self.page.expect_download() as download:
            self.page.click(f"#this-photo [data-format={format}]")
        return download.value.path().read_bytes()

    def mask(self):
        return decoded(self.export("mask")) > 0

    def export_all(self, format):
        self.page.click("#export")
        self.page.click(f"#all-photos [data-format={format}]")
        self.page.locator("#message", has_text=f"-{format}").wait_for()
