"""rembg's route, and finishing and erasing over HTTP."""

import cv2
import numpy as np
import pytest
from fastapi.testclient import TestClient

from figureground.core.geometry import bounding_box
from figureground.core.metrics import iou
from figureground.server.app import create_app
from figureground.server.settings import Settings
from tests.pictures import GROUND, decoded, disc, encoded

IMAGE, MASK = disc()
IMAGE = cv2.GaussianBlur(IMAGE, (0, 0), 0.7)  # Without mixed pixels, alpha would rightly be binary.
PNG, BOX = encoded(IMAGE), "45,15,135,105"


@pytest.fixture(scope="module")
def client():
    with TestClient(create_app(Settings()), base_url="http://127.0.0.1") as client:
        yield client


def remove(client, query=None, **fields):
    return client.post("/api/remove", params=query, data=fields, files={"file": PNG})


@pytest.mark.parametrize("fields", [{}, {"model": "u2net", "a": "true", "af": 240, "ab": 10, "ae": 10, "om": "false"}])
def test_a_file_gives_its_cut_out(client, fields):
    response = remove(client, **fields)
    assert response.headers["content-type"] == "image/png"
    assert iou(decoded(response.content)[..., 3] > 127, MASK) > 0.95


def test_only_the_mask_is_grey_and_post_processing_makes_it_binary(client):
    soft, hard = (decoded(remove(client, om="true", ppm=each).content) for each in ("false", "true"))
    assert iou(soft > 127, MASK) > 0.95 and len(np.unique(soft)) > 2 and np.unique(hard).tolist() == [0, 255]


def test_matting_thresholds_decide_what_is_solid(client):
    alpha = decoded(remove(client, a="true", af=99, ab=100, ae=0).content)[..., 3]
    assert np.unique(alpha).tolist() == [0, 255]


@pytest.mark.parametrize("colour", [[0, 90, 255, 255], [0, 90, 255, 100], [0, 90, 255]])
def test_the_background_colour_comes_in_the_query(client, colour):
    rgba = decoded(remove(client, {"bgc": ",".join(map(str, colour))}).content)
    assert rgba[0, 0].tolist() == [*colour, 255][:4] and rgba[60, 90].tolist() == [*IMAGE[60, 90], 255]


@pytest.mark.parametrize(
    ("query", "fields", "name"),
    [
        ({}, {"model": "u2net_cloth_seg"}, "u2net_cloth_seg"),
        ({"extras": '{"sam_prompt": []}'}, {}, "sam_prompt"),
        ({"extras": "{"}, {}, "extras"),
        ({"bgc": "red"}, {}, "bgc"),
        ({"size": "auto"}, {}, "size"),
        ({}, {"size": "auto"}, "size"),
        ({}, {"url": "a.jpg"}, "url"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(client, query, fields, name):
    response = remove(client, query, **fields)
    assert response.status_code in (400, 422) and name in response.json()["detail"]


def test_the_route_that_fetches_is_refused(client):
    assert "fetches no address" in client.get("/api/remove", params={"url": "a.jpg"}).json()["detail"]


def test_a_cut_can_be_finished(client):
    fields = {"box": BOX, "canvas": "300x300", "fill": 0.8, "shadow": "0.3", "format": "jpg"}
    response = client.post("/api/cut", data=fields, files={"image": PNG, "background_image": encoded(0 * IMAGE + 250)})
    picture = decoded(response.content).astype(int)
    assert response.headers["content-type"] == "image/jpeg" and picture[0, 0, 0] == 250 and picture[273, 150, 0] < 240
    assert bounding_box(picture[..., 0] > picture[..., 1] + 80) == pytest.approx((30, 30, 270, 270), abs=8)


def test_a_request_cannot_name_a_file_as_its_background_or_ask_for_a_vast_canvas(client, tmp_path):
    (tmp_path / "a.png").write_bytes(PNG)
    for fields, status in (({"background": str(tmp_path / "a.png")}, 400), ({"canvas": "15000x15000"}, 413)):
        assert client.post("/api/cut", data={"box": BOX} | fields, files={"image": PNG}).status_code == status


@pytest.mark.parametrize(("fields", "files"), [({"box": BOX}, {}), ({}, {"mask": encoded(MASK)})])
def test_objects_are_erased(client, fields, files):
    response = client.post("/api/erase", data=fields, files={"image": PNG} | files)
    assert np.abs(decoded(response.content) - np.array(GROUND)).mean() < 3
