"""The main path in Firefox. Playwright drives only its own build, so this uses Mozilla's Marionette."""

import json
import os

import pytest
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from figureground.core.metrics import iou
from figureground.dataset import Job
from tests.browser import FIREFOX, Service
from tests.pictures import decoded
from tests.processes import background, free_port, is_listening, wait_until
from tests.server.samples import DISCS, LEFT, LEFT_BOX, folder_of

pytestmark = pytest.mark.skipif(not FIREFOX and not os.environ.get("CI"), reason="needs Firefox on the PATH")
READY = "body[data-status=ready]:not(.empty) #scene[aria-busy=false]"


@pytest.fixture
def firefox(tmp_path):
    port, profile = free_port(), tmp_path / "profile"
    preferences = {"marionette.port": port, "browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    profile.mkdir()
    (profile / "user.js").write_text("".join(f"user_pref({json.dumps(item)[1:-1]});\n" for item in preferences.items()))
    with background(FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile):
        wait_until(lambda: is_listening(port))
        client = Marionette("127.0.0.1", port=port)
        client.start_session()
        yield client
        client.delete_session()


def test_a_box_is_cut_named_painted_reloaded_and_exported(firefox, tmp_path):
    def find(selector):
        wait_until(lambda: firefox.find_elements("css selector", selector))
        return firefox.find_element("css selector", selector)

    def at(x, y):
        """As the page fits the photo: centred, with a margin of 12."""
        stage = find(READY).rect
        zoom = min((stage["width"] - 24) / 240, (stage["height"] - 24) / 120)
        left, top = stage["x"] + stage["width"] / 2, stage["y"] + stage["height"] / 2
        return round(left + (x - 120) * zoom), round(top + (y - 60) * zoom)

    def drag(start, end):
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*at(*start)).pointer_down().pointer_move(*at(*end)).pointer_up().perform()

    with Service(folder := folder_of(tmp_path / "photos", "a.png")) as service:
        firefox.navigate(service.address)
        drag(LEFT_BOX[:2], LEFT_BOX[2:])
        find("#stage").send_keys("l")
        firefox.actions.sequence("key", "keyboard").send_keys("red" + Keys.ENTER).perform()
        find("[data-tool=erase]").click()
        drag((55, 60), (65, 60))
        find(READY)
        firefox.refresh()
        find("button[value=black]").click()
        places = [at(x, y)[::-1] for x, y in [(60.5, 40.5), (60, 60), (180, 60)]]
        screen = decoded(firefox.screenshot(format="binary", full=False))
        find("#export").click()
        find("#this-photo [data-format=mask]").click()
        wait_until(lambda: any(path.stat().st_size for path in tmp_path.glob("a-mask.png")))
    assert [screen[place][:3].tolist() for place in places] == [DISCS[40, 60].tolist(), [0, 0, 0], [0, 0, 0]]
    exported = decoded(tmp_path / "a-mask.png") > 0
    assert iou(exported, LEFT) > 0.95 and not exported[60, 55:65].any()
    assert [row.label for row in Job.open(folder).annotations().rows] == ["red"]
