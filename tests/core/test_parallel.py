import os
import subprocess
import sys

import pytest

from figureground.core.parallel import parallel_map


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
