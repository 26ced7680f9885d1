"""S3 and Dask, on servers that the tests start on loopback."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import fsspec
import numpy as np
import pytest

import figureground as fg
from figureground.dataset import Conflict, Job, storage
from figureground.dataset.jobs import cluster
from figureground.dataset.store import database
from tests.dataset.samples import block, change, contents, first_annotation, many_photos, published
from tests.processes import background, free_port, is_listening, wait_until

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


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
    fsspec.get_filesystem_class("s3").clear_instance_cache()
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


def test_a_job_on_s3_is_labelled_reviewed_and_published(tmp_path, s3, red, monkeypatch):
    source, remote, out = many_photos(tmp_path / "in", 4), fsspec.filesystem("s3"), f"{s3}/out"
    remote.put(f"{source}/", f"{s3}/in", recursive=True)
    assert [fg.label(f"{s3}/in/boxes.csv", out, to="png").cut for _ in range(2)] == [4, 0]
    fg.label(source, tmp_path / "local", to="png")
    expected = contents(tmp_path / "local", state=False)
    assert {name: remote.cat_file(f"{out}/{name}") for name in expected} == expected

    one, other = Job.open(out), Job.open(out)
    seen = first_annotation(other)
    change(one, seen, instance=block(0, 0, 9, 9), label="tile")
    with pytest.raises(Conflict):
        change(other, seen, deleted=True)

    # The other writes between this one's reading and writing, and neither edit is lost.
    create, rival = storage.create, first_annotation(other, 2)

    def overtaken(url, data):
        monkeypatch.setattr(storage, "create", create)
        change(other, rival, label="rival")
        create(url, data)

    mine = first_annotation(one, 1)
    monkeypatch.setattr(storage, "create", overtaken)
    change(one, mine, label="mine")

    monkeypatch.setattr(database, "SNAPSHOT_EVERY", 1)
    remote.pipe_file(f"{out}/classes.json", b"by hand")
    assert [storage.read(copy) for copy in one.publish().copies] == [b"by hand"]
    assert storage.exists(f"{out}/.figureground/{one.id}/snapshot")
    Job.open(out).export(tmp_path / "coco")
    found = published(tmp_path / "coco")
    assert [label for _, label, *_ in found] == ["tile", "mine", "rival", "object"] and np.sum(found[0][2]) == 81

    remote.rm(out, recursive=True)
    with pytest.raises(Conflict, match="deleted or replaced"):
        change(one, mine, label="late")


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("s3://bucket/b.csv", "cannot reach s3://bucket/b.csv: Unable to locate credentials"),
        ("ftp://me:secret@127.0.0.1:{port}/b.csv", "cannot reach ftp://127.0.0.1:{port}/b.csv"),
        ("zip://b.csv::ftp://127.0.0.1:{port}/a.zip", "chained URL"),
    ],
)
def test_a_url_that_cannot_be_used_gives_one_line(run, tmp_path, url, cause):
    port = free_port()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "BOTO_"))}
    environment |= {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}", "AWS_EC2_METADATA_DISABLED": "true"}
    environment |= dict.fromkeys(
        ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"), str(tmp_path / "no")
    )
    done = run("label", url.format(port=port), "-o", "out", env=environment)
    [line] = done.stderr.splitlines()
    assert done.returncode == 2 and cause.format(port=port) in line


@contextmanager
def dask_cluster(workers):
    """Its address, and its processes, the scheduler first."""
    dask, address = [sys.executable, "-m", "dask"], f"tcp://127.0.0.1:{(port := free_port())}"
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    commands = [["scheduler", f"--port={port}"], *[["worker", address, "--no-nanny", "--nthreads=1"]] * workers]
    with ExitStack() as stack:
        processes = [
            stack.enter_context(background(*dask, *each, *local, stderr=subprocess.DEVNULL)) for each in commands
        ]
        wait_until(lambda: is_listening(port))
        yield address, processes


def test_a_cluster_that_loses_a_worker_gives_the_local_result(tmp_path):
    from distributed import Client

    source, options = many_photos(tmp_path / "in", 16), {"quality": "fast", "to": "cvat"}
    with dask_cluster(2) as (address, processes):
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=90)
        fg.label(source, tmp_path / "out", scheduler=address, progress=lambda *_: processes[1].kill(), **options)
    fg.label(source, tmp_path / "local", **options)
    assert contents(tmp_path / "out", state=False) == contents(tmp_path / "local", state=False)


def test_a_scheduler_without_workers_is_reported_and_so_is_its_death(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 3)
    monkeypatch.setattr(cluster, "CHECK_SECONDS", 0.2)
    said = []
    with dask_cluster(0) as (address, [scheduler]):
        monkeypatch.setattr(cluster.LOG, "warning", lambda *words: (said.append(words[0]), scheduler.kill()))
        with pytest.raises(fg.InputError, match="has gone"):
            fg.label(many_photos(tmp_path / "in", 2), tmp_path / "out", scheduler=address)
    assert "no workers" in said[0] and not (tmp_path / "out/annotations.json").exists()
