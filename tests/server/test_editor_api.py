"""The routes on an uploaded photo."""

import base64
import json

import cv2
import numpy as np
import pytest

import figureground as fg
from figureground.core.metrics import boundary_f, iou
from figureground.server import uploads
from tests.pictures import RED, TWO_BOXES, decoded, disc, disc_mask, encoded, painted, two_discs
from tests.server.samples import DISCS, LEFT_BOX, client_of, uploaded


@pytest.fixture
def client():
    return client_of()


def alpha_of(png):
    return decoded(png)  # Its palette maps each index to that alpha.


def test_a_large_photo_is_drafted_small_and_its_tiles_are_the_export(client):
    truth = disc_mask((1101, 1403), 700, 550, 500)
    image = painted((truth, RED))
    photo, recipe = uploaded(client, image), {"box": [150, 20, 1250, 1080]}
    draft = client.post(f"{photo}/cut?draft=true", json=recipe).json()
    assert draft["box"] == pytest.approx(recipe["box"], abs=4) and draft["level"] == 2
    assert alpha_of(base64.b64decode(draft["mask"].partition(",")[2])).shape == (265, 276)
    alpha = decoded(client.post(f"{photo}/export", json={"objects": [recipe]}).content)[..., 3]
    assert boundary_f(alpha > 127, truth, 1.5) > 0.95
    assert np.array_equal(decoded(client.get(f"{photo}/tiles/0/2/2").content), image[1024:, 1024:])
    tile = alpha_of(client.post(f"{photo}/cut/tiles/0/2/1?soft=true", json=recipe).content)
    assert np.array_equal(tile, alpha[512:1024, 1024:])
    reduced = alpha_of(client.post(f"{photo}/cut/tiles/1/0/0?soft=true", json=recipe).content)
    assert np.abs(reduced - alpha[:1024, :1024].reshape(512, 2, 512, 2).mean(axis=(1, 3))).max() <= 1
    assert client.get(f"{photo}/tiles/0/3/0").status_code == 400


@pytest.mark.parametrize("quality", ["fine", "fast"])
def test_a_recipe_gives_what_the_library_does(client, quality):
    stroke = np.zeros(DISCS.shape[:2], bool)
    stroke[60, 50:71] = True
    hints = [{"kind": "erase", "points": [[50, 60], [70, 60]], "radius": 0.5}, {"kind": "keep", "points": [[60, 30]]}]
    wanted = {"objects": [{"box": LEFT_BOX, "quality": quality, "hints": hints}]}
    expected = fg.cut(DISCS, LEFT_BOX, quality=quality).paint(erase=stroke).refine(keep=[(60, 30)])
    assert np.array_equal(
        decoded(client.post(f"{uploaded(client, DISCS)}/export", json=wanted).content), expected.to_array()
    )


def test_a_stroke_that_runs_just_outside_the_photo_paints_its_edge(client):
    recipe = {"box": LEFT_BOX, "hints": [{"kind": "add", "points": [[150, -2], [900, -2]], "radius": 3}]}
    mask = decoded(
        client.post(f"{uploaded(client, DISCS)}/export", json={"objects": [recipe], "format": "mask"}).content
    )
    assert mask[:2, 150:].all() and not mask[2:, 120:].any()


@pytest.mark.parametrize("format", ["coco", "labelme"])
def test_exported_annotations_name_their_photo_and_read_back(client, tmp_path, format):
    (image, labels), name = two_discs(), "a 12:30:05.png"
    wanted = {"objects": [{"box": box} for box in TWO_BOXES], "format": format, "photo_name": name}
    exported = client.post(f"{uploaded(client, image)}/export", json=wanted).json()
    assert (exported.get("imagePath") or exported["images"][0]["file_name"]) == name
    (tmp_path / "two.json").write_text(json.dumps(exported))
    (tmp_path / name).write_bytes(encoded(image))
    [(_, read)] = fg.dataset.read_labels(tmp_path)
    assert (read == labels).mean() > 0.98


def test_saved_work_opens_even_if_its_hypothesis_is_gone(client):
    photo, recipe = uploaded(client, disc()[0]), {"box": [45, 15, 135, 105]}
    count = len(client.post(f"{photo}/hypotheses", json=recipe).json())
    last, past = (client.post(f"{photo}/cut", json=recipe | {"pick": pick}).json() for pick in (count, 12))
    assert count < 12 and past == last and not last["empty"]


def test_an_aerial_is_exported(client):
    body, aerial = np.zeros((2, 2400, 2400), np.uint8)
    body[1600:2100, 500:1900] = 1
    cv2.line(aerial, (800, 1600), (600, 300), 1, 6)
    wanted = {"objects": [{"box": [400, 220, 2000, 2200]}], "format": "mask"}
    mask = decoded(client.post(f"{uploaded(client, painted(((body | aerial) > 0, RED)))}/export", json=wanted).content)
    assert iou(mask[:1590] > 0, aerial[:1590] > 0) > 0.8


def test_the_photo_cache_forgets_the_oldest(monkeypatch):
    monkeypatch.setattr(uploads, "PHOTO_CACHE_BYTES", 600_000)
    client = client_of()
    photos = [uploaded(client, disc()[0] // divisor) for divisor in (1, 2, 3)]
    assert [client.get(f"{photo}/preview").status_code for photo in photos] == [404, 200, 200]
