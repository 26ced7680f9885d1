import errno
import json
import os
import re
import shutil
import subprocess
import sys

import fsspec
import numpy as np
import pytest

import figureground as fg
from figureground.dataset import storage, worker
from tests.dataset.samples import FILES, IMAGE, contents, many_photos, write
from tests.pictures import encoded
from tests.processes import background, free_port, is_listening, wait_until


def parts_done(out):
    return len(list(out.glob(".figureground/parts/*")))


def test_missing_and_broken_photos_are_listed_and_tried_again(run, tmp_path):
    source = many_photos(tmp_path / "in", 3)
    (source / "images/0.png").unlink()
    (source / "images/1.png").write_text("broken")
    done = run("label", "in/boxes.csv", "-o", "out")
    assert (
        done.returncode == 1
        and "0.png: the photo was not found" in done.stderr
        and "1.png: the image is not" in done.stderr
    )
    assert [
        bool(a["segmentation"]) for a in json.loads((tmp_path / "out/annotations.json").read_text())["annotations"]
    ] == [False, False, True]
    many_photos(source, 3)
    assert run("label", "in/boxes.csv", "-o", "out").returncode == 0


def test_a_killed_job_resumes_to_the_same_bytes(tmp_path):
    source, out = many_photos(tmp_path / "in", 48), tmp_path / "out"
    for parts in (2, 7):
        with background(sys.executable, "-m", "figureground", "label", source, "-o", out, "--to", "yolo") as job:
            wait_until(lambda parts=parts: parts_done(out) >= parts)
            job.kill()
    assert not (out / "report.html").exists()
    fg.label(source, out, to="yolo")
    fg.label(source, tmp_path / "whole", to="yolo", workers=3)
    assert contents(out) == contents(tmp_path / "whole")


def test_a_job_resumes_after_a_full_disk_and_cuts_nothing_twice(tmp_path, monkeypatch):
    source, out, write_file = many_photos(tmp_path / "in", 6), tmp_path / "out", storage.write

    def until_full(pieces):
        yield next(iter(pieces))
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    fg.label(source, tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(
            storage,
            "write",
            lambda where, pieces, scratch: write_file(
                where, until_full(pieces) if "annotations" in where else pieces, scratch
            ),
        )
        fg.label(source, out)
    assert not (out / "annotations.json").exists()
    monkeypatch.setattr(worker, "cut_shape", None)
    fg.label(source, out)
    assert contents(out) == contents(tmp_path / "whole")


def test_changes_are_noticed(tmp_path):
    source, out = write(tmp_path / "in", FILES["csv"]), tmp_path / "out"
    fg.label(source, out)
    (source / "images/a.png").write_bytes(encoded(np.zeros_like(IMAGE)))
    assert fg.label(source, out).notes["boxes left with an empty mask"] == 1
    with pytest.raises(fg.InputError, match="other options"):
        fg.label(source, out, exclusive=True)
    write(source, {"boxes.csv": FILES["csv"]["boxes.csv"].replace("108", "109")})
    with pytest.raises(fg.InputError, match="other annotations"):
        fg.label(source, out)
    state = out / ".figureground/job.json"
    state.write_text(state.read_text().replace('"version":1', '"version":2'))
    with pytest.raises(fg.InputError, match="version 2"):
        fg.label(source, out)


def test_an_input_is_never_written_over(tmp_path):
    before = contents(write(tmp_path, {"annotations.json": FILES["coco"]["boxes.json"]}))
    with pytest.raises(fg.InputError, match="not from this job"):
        fg.label(tmp_path / "annotations.json", tmp_path)
    assert contents(tmp_path) == before


def test_the_report_shows_the_least_sure_first(tmp_path):
    fg.label(
        write(tmp_path / "in", {"b.csv": "image,x0,y0,x1,y1\na.png,40,12,140,108\na.png,150,5,190,50\n"}),
        tmp_path / "out",
    )
    first, second = map(float, re.findall(r"<b>([\d.]+)</b>", (tmp_path / "out/report.html").read_text()))
    assert first < second


@pytest.fixture
def s3(tmp_path, monkeypatch):
    """The address of a bucket on a real S3 server, SeaweedFS."""
    if not (weed := shutil.which("weed")):
        assert not os.environ.get("CI"), ".ci/run installs SeaweedFS"
        pytest.skip("needs SeaweedFS's `weed` on the PATH")
    ports = {
        f"-{role}.port{kind}": free_port() for role in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    address = f"http://127.0.0.1:{ports['-s3.port']}"
    for name, value in {
        "ENDPOINT_URL": address,
        "ACCESS_KEY_ID": "test",
        "SECRET_ACCESS_KEY": "test",
        "EC2_METADATA_DISABLED": "true",
        "DEFAULT_REGION": "us-east-1",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    options = [
        "-s3",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-s3.port.iceberg=0",
        "-master.telemetry=false",
        "-master.volumeSizeLimitMB=64",
        "-master.raftHashicorp",
        f"-dir={tmp_path}",
    ]
    with background(weed, "server", *options, *(f"{name}={port}" for name, port in ports.items()), cwd=tmp_path):
        wait_until(lambda: is_listening(ports["-s3.port"]))
        fsspec.filesystem("s3").mkdir("bucket")
        yield "s3://bucket"


def on_a_cluster_that_loses_a_worker(source, out, started):
    dask, address = [sys.executable, "-m", "dask"], f"tcp://127.0.0.1:{(port := free_port())}"
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    workers = [*dask, "worker", address, *local, "--no-nanny", "--nthreads=1"]
    with background(*dask, "scheduler", f"--port={port}", *local), background(*workers) as doomed, background(*workers):
        from distributed import Client

        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        with background(
            sys.executable,
            "-m",
            "figureground",
            "label",
            source,
            "-o",
            out,
            "--scheduler",
            address,
            stderr=subprocess.PIPE,
        ) as job:
            wait_until(started)
            doomed.kill()
            assert job.poll() is None
            assert job.wait(120) == 0, job.stderr.read()


def test_a_cluster_that_loses_a_worker_gives_the_local_result(tmp_path):
    source, out = many_photos(tmp_path / "in", 48), tmp_path / "out"
    on_a_cluster_that_loses_a_worker(source, out, lambda: parts_done(out) >= 3)
    fg.label(source, tmp_path / "local")
    assert contents(out) == contents(tmp_path / "local")


def test_photos_and_output_may_be_on_s3(tmp_path, s3):
    source, remote = many_photos(tmp_path / "in", 4), fsspec.filesystem("s3")
    remote.put(f"{source}/", f"{s3}/in", recursive=True)
    for _ in range(2):
        assert fg.label(f"{s3}/in/boxes.csv", f"{s3}/out", to="png").masks == 4
    fg.label(source, tmp_path / "local", to="png")
    expected = contents(tmp_path / "local", state=False)
    assert {name: remote.cat_file(f"{s3}/out/{name}") for name in expected} == expected
