import asyncio
import io
import mimetypes
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import numpy as np
import pytest
from fastapi.testclient import TestClient
from psd_tools import PSDImage

import figureground as fg
from figureground.server import Settings, guard, listen
from figureground.server.settings import MAX_WAITING
from tests.browser import Service
from tests.pictures import TWO_BOXES, disc, encoded, two_discs
from tests.processes import serving
from tests.server.samples import client_of, folder_of

PHOTO, BOX = {"image": ("a.png", encoded(disc()[0]))}, {"box": "45,15,135,105"}


@pytest.fixture
def client():
    return client_of()


@pytest.mark.parametrize("quality", [{}, {"quality": "fast"}])
def test_cut_answers_as_the_library_does(client, quality):
    response = client.post("/api/cut", files=PHOTO, data=BOX | {"drop": ["90,25"]} | quality)
    expected = fg.cut(disc()[0], BOX["box"], drop=[(90, 25)], **quality)
    assert response.headers["x-doubtful"] == str(expected.doubtful).lower()
    assert response.headers["content-type"] == "image/png"
    assert response.content == expected.to_bytes()
    assert client.get("/health").status_code == client.get("/docs").status_code == 200


def test_ownership_and_layers(client):
    image, labels = map(encoded, two_discs())
    assert client.post("/api/ownership", files={"image": image, "regions": labels}).json()["order"] == [0, 1, 2]
    boxes = [",".join(map(str, box)) for box in TWO_BOXES]
    response = client.post("/api/layers", files={"image": image}, data={"box": boxes, "format": "psd"})
    assert len(PSDImage.open(io.BytesIO(response.content))) == 3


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
        "/api/photos/a/cut", content=iter([b" " * 17 * 2**20]), headers={"Content-Type": "application/json"}
    )
    assert response.status_code == 413


@pytest.mark.parametrize("header", [{"Sec-Fetch-Site": "same-origin"}, {"X-Forwarded-Host": "cut.example"}])
def test_the_page_works_behind_a_proxy_that_rewrites_the_host(client, header):
    origin = {"Origin": "https://cut.example"}
    assert client.post("/api/photos", files=PHOTO, headers=origin | header).status_code == 200
    assert client.post("/api/photos", files=PHOTO, headers=origin | {"Sec-Fetch-Site": "same-site"}).status_code == 403


def test_scripts_are_scripts_whatever_the_system_says():
    mimetypes.add_type("text/plain", ".js")
    assert client_of().get("/page/main.js").headers["content-type"].startswith("text/javascript")


def test_callers_cannot_choose_a_model(client, tmp_path):
    assert "--method sam" in client.post("/api/cut", files=PHOTO, data={"method": "sam"}).json()["detail"]
    photo = f"/api/photos/{client.post('/api/photos', files=PHOTO).json()['id']}"
    assert client.post(f"{photo}/cut", json={"method": "sam"}).status_code == 400
    assert client.post(f"{photo}/cut", json={"model": str(tmp_path)}).status_code == 422


def test_stalled_uploads_block_nobody_and_are_dropped(monkeypatch):
    monkeypatch.setattr(guard, "STALL_SECONDS", 3)
    start = b"POST /api/cut HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=b\r\n"
    with Service() as service, ExitStack() as stack:
        stalled = [stack.enter_context(socket.create_connection(("127.0.0.1", service.port))) for _ in range(40)]
        for connection in stalled:
            connection.sendall(start + b"Content-Length: 1000\r\n\r\n--b\r\n")
        assert httpx.post(f"{service.address}api/cut", files=PHOTO, data=BOX, timeout=60).status_code == 200
        assert {connection.recv(12) for connection in stalled} == {b"HTTP/1.1 408"}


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

    with ThreadPoolExecutor(1) as pool:  # The browser tests leave an event loop running in this thread.
        assert pool.submit(asyncio.run, scenario()).result() == [429, 200, 200, 200]


def test_off_loopback_a_token_is_made_and_required():
    listener = listen(Settings(), "0.0.0.0", 0)
    listener.port.close()
    token, client = listener.url.partition("token=")[2], TestClient(listener.app, base_url="http://studio.example")
    assert len(token) >= 24
    assert {client.get(path).status_code for path in ("/", "/?token=wrong", "/api/source", "/openapi.json")} == {401}
    assert client.get("/api/source", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert client.get("/api/source", auth=("anyone", token)).status_code == 200
    assert client.get(f"/?token={token}").status_code == client.get("/api/source").status_code == 200


def test_schemathesis_finds_no_fault(tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with serving(folder_of(tmp_path / "photos", "a.png")) as (address, _):
        dataset = httpx.get(f"{address}/api/source", timeout=60).json()["id"]
        photo = httpx.post(f"{address}/api/photos", files=PHOTO, timeout=60).json()["id"]
        (tmp_path / "schemathesis.toml").write_text(
            f'[parameters]\n"path.id" = "{photo}"\n"path.dataset" = "{dataset}"\n'
        )
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{address}/openapi.json", "--checks", checks]
        done = subprocess.run(
            [*command, "--max-examples=6", "--seed=1", "--phases=fuzzing"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0 and "generated" in done.stdout, done.stdout[-4000:]
