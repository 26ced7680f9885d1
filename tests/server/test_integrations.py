import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from fastapi.testclient import TestClient
from label_studio_sdk.converter import brush
from label_studio_sdk.label_interface import LabelInterface
from label_studio_sdk.label_interface.objects import PredictionValue

from figureground.core.metrics import iou
from figureground.dataset.formats.label_studio import decode_brush
from figureground.integrations import cvat
from figureground.server import Settings, create_app
from tests.pictures import disc, encoded

IMAGE, MASK = disc()
CONFIG = """<View><Image name="photo" value="$picture"/>
<BrushLabels name="mask" toName="photo"><Label value="disc"/></BrushLabels>
<RectangleLabels name="box" toName="photo" smart="true"><Label value="disc"/></RectangleLabels></View>"""
SIZE = {"original_width": 200, "original_height": 120}
RECTANGLE = SIZE | {
    "type": "rectanglelabels",
    "value": {"x": 22, "y": 12, "width": 46, "height": 76, "rectanglelabels": ["disc"]},
}
POINT = SIZE | {
    "type": "keypointlabels",
    "is_positive": True,
    "value": {"x": 45, "y": 50, "width": 0.3, "keypointlabels": ["disc"]},
}


@pytest.fixture
def studio():
    """A stand-in for Label Studio's file routes, which records what it was asked."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["Authorization"]))
            self.send_response(302 if "moved" in self.path else 200)
            self.send_header("Location", "/data/a.png")
            self.end_headers()
            self.wfile.write(encoded(IMAGE))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def predict(configured, address, prompt=RECTANGLE):
    client = TestClient(
        create_app(Settings(label_studio=configured, label_studio_token="key")), base_url="http://localhost"
    )
    assert client.get("/label-studio/health").json()["status"] == "UP"
    assert client.post("/label-studio/setup", json={"schema": CONFIG}).json()["model_version"]
    body = {
        "tasks": [{"data": {"picture": address}}],
        "label_config": CONFIG,
        "params": {"context": {"result": [prompt]}},
    }
    return client.post("/label-studio/predict", json=body)


@pytest.mark.parametrize("prompt", [RECTANGLE, POINT], ids=["rectangle", "point"])
def test_label_studios_sdk_accepts_and_decodes_the_brush_mask(studio, prompt):
    [prediction] = predict(studio[0], "/data/a.png", prompt).json()["results"]
    assert LabelInterface(CONFIG).validate_prediction(PredictionValue(**prediction).model_dump())
    assert iou(brush.decode_rle(prediction["result"][0]["value"]["rle"]).reshape(120, 200, 4)[..., 3] > 0, MASK) > 0.97
    assert studio[1] == [("/data/a.png", "Token key")]


def test_the_sdks_brush_masks_are_read():
    assert np.array_equal(decode_brush(brush.mask2rle(MASK * np.uint8(255)), 200, 120), MASK)


def test_nothing_is_fetched_but_from_the_configured_address(studio):
    address, asked = studio
    other_name = address.replace("127.0.0.1", "localhost")
    for configured, photo in [
        (None, f"{address}/a"),
        (other_name, f"{address}/a"),
        (other_name, f"{address[5:]}/a"),
        (address, Path(__file__).as_uri()),
    ]:
        assert predict(configured, photo).status_code == 400
    assert not asked
    assert predict(address, "/moved").status_code == 400
    assert len(asked) == 1


def test_the_cvat_handler_answers_in_both_of_cvats_forms():
    context = SimpleNamespace(Response=SimpleNamespace)
    body = {
        "image": base64.b64encode(encoded(IMAGE)).decode(),
        "pos_points": [],
        "neg_points": [],
        "obj_bbox": [[45, 15], [135, 105]],
    }
    answer = json.loads(cvat.handler(context, SimpleNamespace(body=body)).body)
    *runs, left, top, right, bottom = answer["shapes"][0]["points"]
    assert [left, top, right, bottom] == answer["bounds"]
    assert np.array_equal(np.repeat(np.arange(len(runs)) % 2, runs), np.ravel(answer["mask"]))
    assert iou(np.array(answer["mask"]) > 0, MASK[top : bottom + 1, left : right + 1]) > 0.97
    assert cvat.handler(context, SimpleNamespace(body={"image": "AAAA"})).status_code == 400
    function = yaml.safe_load((Path(__file__).parents[2] / "integrations/cvat/function.yaml").read_text())
    assert (function["metadata"]["annotations"]["type"], function["spec"]["handler"]) == ("interactor", "main:handler")


def test_the_cvat_answer_for_a_large_object_is_small_unless_the_raster_is_asked_for(monkeypatch):
    monkeypatch.setattr(cvat, "RASTER_PIXELS", 1000)
    body = {"image": base64.b64encode(encoded(IMAGE)).decode(), "obj_bbox": [[45, 15], [135, 105]]}
    answer = cvat.interact(body | {"neg_points": [[90, 25]]})
    assert answer["shapes"] and len(json.dumps(answer)) < 2000
    monkeypatch.setenv("FIGUREGROUND_CVAT_RASTER", "1")
    assert np.sum(cvat.interact(body)["mask"]) == pytest.approx(MASK.sum(), rel=0.05)
