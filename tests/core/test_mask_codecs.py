import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco_masks

from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.mask_codecs import coco_runs, coco_string, to_rle

RUNS = st.sampled_from([0, 15, 16, 17, 511, 512, 513]) | st.integers(0, 250_000_000)


@given(st.lists(RUNS, min_size=1, max_size=12))
def test_run_lengths_are_coded_as_pycocotools_does(runs):
    theirs = coco_masks.frPyObjects({"size": [16_000, 16_000], "counts": runs}, 16_000, 16_000)["counts"].decode()
    assert coco_string(runs) == theirs and coco_runs(theirs) == runs


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=6)), st.integers(0, 2))
def test_a_mask_anywhere_in_its_photo_has_pycocotools_run_lengths(mask, offset):
    frame = Box(0, 0, mask.shape[1] + offset + 1, max(1, mask.shape[0] + offset))
    instance = Instance(Box.of(mask.shape).moved(offset, offset), mask)
    assert (
        to_rle(instance, frame)["counts"] == coco_masks.encode(np.asfortranarray(instance.on(frame)))["counts"].decode()
    )
