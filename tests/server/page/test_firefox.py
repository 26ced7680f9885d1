import os

import numpy as np
import pytest

from figureground.core.metrics import iou
from figureground.dataset import Job
from tests.browser import FIREFOX, Editor, Service
from tests.server.samples import DISCS, LEFT, LEFT_BOX, folder_of


@pytest.mark.skipif(not FIREFOX and not os.environ.get("CI"), reason="needs Firefox on the PATH")
def test_the_main_path_runs_in_firefox(playwright, tmp_path):
    # This channel drives an ordinary Firefox, through WebDriver BiDi.
    firefox = playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX)
    with firefox, Service(folder := folder_of(tmp_path / "photos", "a.png")) as service:
        editor = Editor(firefox.new_page(viewport={"width": 900, "height": 600}))
        editor.page.set_default_timeout(60_000)
        editor.page.goto(service.address)
        editor.opened("a.png")
        editor.drag(*LEFT_BOX)
        editor.rename("red")
        editor.press("e")
        editor.click(60, 60)
        editor.page.reload()
        editor.opened("a.png")
        editor.page.click("button[value=black]")
        screen, exported = editor.shown(0, 0, 240, 120), editor.mask()
    assert iou(exported, LEFT) > 0.95 and iou(screen[..., 0] > 100, exported) > 0.97 and not exported[60, 60]
    assert np.array_equal(screen[40, 60], DISCS[40, 60])
    assert [row.label for row in Job.open(folder).annotations().rows] == ["red"]
