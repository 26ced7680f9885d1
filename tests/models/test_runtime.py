import os
import subprocess
import sys

import pytest

from figureground.models import WEIGHTS


def test_the_weights_stay_under_60_megabytes():
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 60e6


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_cuts_and_exits():
    code = """
import os, sys, figureground as fg
def area():
    return fg.cut(fg.sample(), (70, 10, 490, 395)).area
before = area()
if not os.fork():
    sys.exit(area() != before)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    env = os.environ | {"FIGUREGROUND_THREADS": "2"}
    assert subprocess.run([sys.executable, "-c", code], env=env, timeout=60).returncode == 0
