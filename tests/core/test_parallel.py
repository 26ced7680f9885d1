import os
import subprocess
import sys

import pytest

from figureground.core.parallel import cpu_quota, parallel_map


@pytest.mark.parametrize("threads", [1, 2, 9])
def test_shared_work_keeps_its_order_and_raises_its_errors(threads):
    assert list(parallel_map(abs, range(0, -50, -1), threads)) == list(range(50))
    assert list(parallel_map(abs, [], threads)) == []
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda number: 1 / number, [3, 2, 1, 0, 1, 2], threads))


def test_a_thread_that_outlives_the_main_one_can_cut():
    code = """
import threading, figureground as fg
cut = fg.cut
def late():
    threading.main_thread().join()
    print(len(cut(fg.sample(), (70, 10, 490, 395)).to_bytes()))
threading.Thread(target=late).start()
"""
    env = os.environ | {"FIGUREGROUND_THREADS": "2"}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=env)
    assert not done.stderr and int(done.stdout) > 10_000


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
        ({}, None),
    ],
)
def test_a_containers_quota_is_read(tmp_path, files, cores):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert cpu_quota(tmp_path) == cores
