import asyncio
import io
import json
import subprocess
import sys

import cv2
import httpx
import numpy as np
import pytest
from fastapi.testclient import TestClient
from psd_tools import PSDImage

import figureground as fg
from figureground.core.metrics import boundary_f, iou
from figureground.server import Settings, cache, create_app, guard, listen
from figureground.server.settings import MAX_WAITING
from tests.dataset.samples import FILES, MASK, contents, write
from tests.pictures import RED, TWO_BOXES, decoded, disc, disc_mask, encoded, painted, two_discs
from tests.processes import serving

PHOTO, BOX = {"image": ("a.png", encoded(disc()[0]))}, {"box": "45,15,135,105"}


def client_of(**settings):
    return TestClient(create_app(Settings(**settings)), base_url="http://127.0.0.1:8000")


@pytest.fixture
def client():
    return client_of()


def uploaded(client, image):
    return f"/api/photos/{client.post('/api/photos', files={'image': ('a', encoded(image))}).json()['id']}"


def test_cut_answers_as_the_library_does(client):
    response = client.post("/api/cut", files=PHOTO, data=BOX | {"drop": ["90,25"]})
    assert response.headers["content-type"] == "image/png"
    assert response.content == fg.cut(disc()[0], BOX["box"], drop=[(90, 25)]).to_bytes()
    assert client.get("/health").status_code == client.get("/docs").status_code == 200


def test_ownership_and_layers(client):
    image, labels = map(encoded, two_discs())
    assert client.post("/api/ownership", files={"image": image, "regions": labels}).json()["order"] == [0, 1, 2]
    boxes = [",".join(map(str, box)) for box in TWO_BOXES]
    response = client.post("/api/layers", files={"image": image}, data={"box": boxes, "format": "psd"})
    assert len(PSDImage.open(io.BytesIO(response.content))) == 3


def test_a_large_photo_is_previewed_small_and_exported_in_full(client):
    truth = disc_mask((1801, 2403), 1300, 900, 700)
    photo = uploaded(client, painted((truth, RED)))
    recipe = {"box": [550, 150, 2050, 1650], "hints": [{"kind": "keep", "points": [[1300, 900]]}]}
    assert client.post(f"{photo}/cut", json=recipe).json()["box"] == pytest.approx(recipe["box"], abs=5)
    mask = decoded(client.post(f"{photo}/export", json={"objects": [recipe], "format": "mask"}).content)
    assert boundary_f(mask > 0, truth, 1.5) > 0.95


def test_saved_work_opens_even_if_its_hypothesis_is_gone(client):
    photo, recipe = uploaded(client, disc()[0]), {"box": [45, 15, 135, 105]}
    count = len(client.post(f"{photo}/hypotheses", json=recipe).json())
    last, past = (client.post(f"{photo}/cut", json=recipe | {"pick": pick}).json() for pick in (count, 12))
    assert count < 12 and past == last and not last["empty"]


def test_an_aerial_survives_the_export_from_a_small_preview(client):
    body, aerial = np.zeros((2, 2400, 2400), np.uint8)
    body[1600:2100, 500:1900] = 1
    cv2.line(aerial, (800, 1600), (600, 300), 1, 6)
    wanted = {"objects": [{"box": [400, 220, 2000, 2200]}], "format": "mask"}
    mask = decoded(client.post(f"{uploaded(client, painted(((body | aerial) > 0, RED)))}/export", json=wanted).content)
    assert iou(mask[:1590] > 0, aerial[:1590] > 0) > 0.8


@pytest.mark.parametrize("format", ["coco", "labelme"])
def test_exported_annotations_read_back(client, tmp_path, format):
    image, labels = two_discs()
    wanted = {"objects": [{"box": box} for box in TWO_BOXES], "format": format, "photo_name": "two.png"}
    write(
        tmp_path,
        {"two.json": client.post(f"{uploaded(client, image)}/export", json=wanted).content, "two.png": encoded(image)},
        (),
    )
    [(_, read)] = fg.dataset.read_labels(tmp_path)
    assert (read == labels).mean() > 0.99


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"files": {"image": b"text"}}, 400, "is not a JPEG"),
        ({"files": PHOTO, "data": {"box": "900,0,990,9"}}, 400, "outside"),
        ({"data": BOX}, 422, "image"),
        ({"files": PHOTO, "headers": {"Host": "rebound.example"}}, 403, "Host"),
        ({"files": PHOTO, "headers": {"Origin": "http://127.0.0.1:9"}}, 403, "other sites"),
        ({"files": PHOTO, "headers": {"Origin": "null"}}, 403, "other sites"),
        ({"files": PHOTO, "headers": {"Content-Length": str(2**40)}}, 413, "200 MB"),
        ({"files": {"image": encoded(np.zeros((11_000, 11_000), bool))}}, 413, "110 megapixels"),
    ],
    ids=range(8),
)
def test_refusals_name_their_cause(client, request_, status, cause):
    response = client.post("/api/cut", **request_)
    assert response.status_code == status and cause in response.json()["detail"]


def test_a_body_of_unstated_length_is_limited_too(client):
    response = client.post(
        "/api/folder/open", content=iter([b" " * 5 * 2**20]), headers={"Content-Type": "application/json"}
    )
    assert response.status_code == 413


def test_a_full_queue_refuses_work_and_health_still_answers():
    async def scenario():
        release = asyncio.Event()

        async def slow(scope, receive, send):
            if scope["path"] != "/health":
                await release.wait()
            await guard.Response()(scope, receive, send)

        app = guard.Guard(slow, Settings())
        client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")
        waiting = [asyncio.create_task(client.post("/api/cut")) for _ in range(MAX_WAITING)]
        while app.waiting < MAX_WAITING:
            await asyncio.sleep(0)
        answers = [await client.post("/api/cut"), await client.get("/health")]
        release.set()
        return [
            each.status_code for each in (*answers, (await asyncio.gather(*waiting))[0], await client.post("/api/cut"))
        ]

    assert asyncio.run(scenario()) == [429, 200, 200, 200]


def test_off_loopback_a_token_is_made_and_required():
    listener = listen(Settings(), "0.0.0.0", 0)
    listener.port.close()
    token, client = listener.url.partition("token=")[2], TestClient(listener.app, base_url="http://studio.example")
    assert len(token) >= 24
    assert {client.get(path).status_code for path in ("/", "/?token=wrong", "/api/folder", "/openapi.json")} == {401}
    assert client.get("/api/folder", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert client.get("/api/folder", auth=("anyone", token)).status_code == 200
    assert client.get(f"/?token={token}").status_code == client.get("/api/folder").status_code == 200


def test_only_photos_inside_the_folder_are_read(tmp_path):
    folder = write(tmp_path, {"secret.png": encoded(disc()[0])}, ["a.png"]) / "images"
    (folder / "link.png").symlink_to(tmp_path / "secret.png")
    client = client_of(source=folder)
    assert [entry["key"] for entry in client.get("/api/folder").json()["entries"]] == ["a.png"]
    keys = ["a.png", "link.png", "../secret.png", str(tmp_path / "secret.png")]
    assert [client.post("/api/folder/open", json={"key": key}).status_code for key in keys] == [200, 404, 404, 404]


def test_the_photo_cache_forgets_the_oldest(monkeypatch):
    monkeypatch.setattr(cache, "PHOTO_CACHE_BYTES", 600_000)
    client = client_of()
    photos = [uploaded(client, disc()[0] // divisor) for divisor in (1, 2, 3)]
    assert [client.get(f"{photo}/preview").status_code for photo in photos] == [404, 200, 200]


def test_a_correction_is_saved_into_the_dataset_and_outlives_a_resumed_job(tmp_path):
    source, out = write(tmp_path / "in", FILES["coco"]), tmp_path / "out"
    fg.label(source, out, to="png")
    client = client_of(source=out)
    [entry] = client.get("/api/folder").json()["entries"]
    recipe = client.post("/api/folder/open", json={"key": entry["key"]}).json()["object"]
    recipe["hints"] = [{"kind": "keep", "points": [[88, 60], [92, 60]], "radius": 20}]
    assert client.post("/api/folder/save", json={"key": entry["key"], "object": recipe}).status_code == 204
    corrected = contents(out)["instances/a.png"]
    assert iou(decoded(corrected) > 0, MASK | disc_mask(MASK.shape, 90, 60, 30)) > 0.96
    for lost in ("instances/a.png", ".figureground/parts/0.json"):
        (out / lost).unlink()
        assert fg.label(source, out, to="png").notes["masks reviewed in the editor"] == 1
        assert contents(out)["instances/a.png"] == corrected
    assert json.loads((out / "instances.json").read_text())[0]["instances"][0]["confidence"] == 1


def test_schemathesis_finds_no_fault(tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with serving() as (address, _):
        photo = httpx.post(f"{address}/api/photos", files=PHOTO, timeout=60).json()["id"]
        (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.id" = "{photo}"\n')
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{address}/openapi.json", "--checks", checks]
        done = subprocess.run(
            [*command, "--max-examples=12", "--seed=1", "--phases=coverage,fuzzing"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0 and "generated" in done.stdout, done.stdout[-4000:]
