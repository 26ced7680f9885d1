import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import figureground as fg
from figureground.core.metrics import iou
from figureground.cutting.adaptive.explain import explain
from tests.pictures import BLUE, DISC_BOX, RED, RING_BOX, disc, disc_mask, painted, ring_beside_disc

both_methods = pytest.mark.parametrize("method", ["adaptive", "paper"])
CUP = (170, 10, 420, 310)


def python(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, timeout=120)
    assert not done.stderr
    return done.stdout.strip()


def test_neither_method_opens_a_weights_file_or_loads_a_compiler(tmp_path):
    code = f"""
import sys, onnxruntime
opened = []
onnxruntime.InferenceSession = lambda path, *rest, **options: opened.append(path)
sys.addaudithook(lambda event, args: event == "open" and opened.append(args[0]))
import figureground as fg
for method in ("adaptive", "paper"):
    cut = fg.cut(fg.sample(), {CUP}, method=method)
    cut.refine(drop=[(300, 100)]).save(method + ".png"), cut.alpha, list(cut.hypotheses)
    fg.cut_many(fg.sample(), [{CUP}], method=method)
print([name for name in map(str, opened) if name.endswith((".onnx", ".npz", ".npy"))], "numba" in sys.modules)
"""
    assert python(code, tmp_path) == "[] False"


def test_a_thread_that_outlives_the_main_one_can_cut(tmp_path):
    code = f"""
import os, threading, figureground as fg
os.environ["FIGUREGROUND_THREADS"] = "2"
def late():
    threading.main_thread().join()
    print(fg.cut(fg.sample(), {CUP}, method="adaptive").area)
threading.Thread(target=late).start()
"""
    assert int(python(code, tmp_path)) == fg.cut(fg.sample(), CUP, method="adaptive").area


def test_the_papers_cut_has_a_hole_two_parts_and_a_hard_edge():
    image, truth = ring_beside_disc()
    cut = fg.cut(image, RING_BOX, method="paper")
    assert iou(cut.mask, truth) > 0.95
    assert np.array_equal(cut.alpha, cut.mask)


def test_the_papers_hypotheses_come_from_both_distances():
    hypotheses = fg.cut(fg.sample(), CUP, method="paper").hypotheses
    assert 6 <= len(hypotheses) <= 12
    assert {each.origin.split()[1] for each in hypotheses} == {"D_K", "D_M"}


@both_methods
def test_confidence_is_never_certain_and_falls_with_doubt(method):
    plain, hard = fg.cut(disc()[0], DISC_BOX, method=method), fg.cut(fg.sample(), (316, 60, 430, 332), method=method)
    assert 0 < hard.confidence < plain.confidence - 0.05 < 0.95
    assert all(0 < each.confidence < 1 for each in hard.hypotheses)


@pytest.mark.parametrize("quality", ["fine", "fast"])
def test_the_first_hypothesis_is_the_object_and_those_with_a_faint_stain_follow(quality):
    shape = 200, 300
    left, right = disc_mask(shape, 60, 60, 30), disc_mask(shape, 240, 140, 30)
    image = painted((disc_mask(shape, 150, 100, 35), (205, 205, 190)), (left, RED), (right, BLUE))
    first, *others = fg.cut(image, (20, 24, 280, 176), method="adaptive", quality=quality).hypotheses
    assert iou(first.mask, left | right) > 0.95 > max(iou(each.mask, left | right) for each in others)


@both_methods
@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 10**6))
def test_any_tiny_picture_gives_a_mask_of_its_size(method, rows, columns, seed):
    image = np.random.default_rng(seed).integers(0, 256, (rows, columns, 3), np.uint8)
    cut = fg.cut(image, (0, 0, 1 + seed % columns, 1 + seed % rows), method=method)
    assert cut.mask.shape == (rows, columns) and 0 <= cut.confidence < 1


def test_the_steps_are_drawn_for_any_cut():
    assert explain(fg.cut(disc()[0], DISC_BOX, method="paper")).shape[1] > 4 * 320
