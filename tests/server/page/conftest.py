import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.browser import CHROMIUM, Editor, Service, chromium

TIMEOUT_MS = 60_000
expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("needs Chromium on the PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def service():
    with Service() as service:
        yield service


@pytest.fixture
def visit(browser):
    """Open the page in a new browser profile, or in another tab `beside` an editor. It may raise nothing."""
    faults = []

    def stays_local(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:")):
            faults.append(request.url)

    def visit(service, *, beside=None, path="", **options):
        options = {"viewport": {"width": 900, "height": 600}} | options
        context = beside.page.context if beside else contexts.enter_context(browser.new_context(**options))
        page = context.new_page()
        page.set_default_timeout(TIMEOUT_MS)
        page.on("pageerror", faults.append)
        page.on("request", stays_local)
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(service.address + path)
        return Editor(page)

    with ExitStack() as contexts:
        yield visit
    assert not faults


@pytest.fixture
def editor(visit, service):
    return visit(service)
