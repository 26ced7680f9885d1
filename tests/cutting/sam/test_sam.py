"""These need the sam extra, and SAM 2.1 tiny from the Hugging Face hub or its cache."""

import numpy as np
import pytest

import figureground as fg
from figureground.core.metrics import iou, outline_scores
from tests.pictures import BLUE, RED, disc_mask, painted

pytest.importorskip("transformers")
TINY = "facebook/sam2.1-hiera-tiny"


@pytest.fixture(scope="module")
def folder():
    return pytest.importorskip("huggingface_hub").snapshot_download(TINY, allow_patterns=["*.json", "*.safetensors"])


def test_sam_from_a_folder_cuts_with_our_alpha_and_follows_clicks(folder):
    red, blue = disc_mask((500, 800), 300, 250, 180), disc_mask((500, 800), 560, 250, 120)
    photo = fg.open(painted((red, RED), (blue, BLUE)))
    cut = fg.cut(photo, (430, 120, 690, 380), method="sam", model=folder)
    assert cut.origin == "sam" and outline_scores(cut.alpha, blue).boundary_iou > 0.85
    both = fg.cut(photo, (110, 60, 690, 440), method="sam", model=folder, keep=[(300, 250), (600, 250)])
    assert iou(both.mask, red | blue) > 0.95
    assert iou(both.refine(drop=[(600, 250)]).mask, red & ~blue) > 0.95


def test_a_small_object_in_a_large_photo_is_looked_at_closely(folder):
    truth = disc_mask((2000, 3000), 2500, 400, 30)
    cut = fg.cut(painted((truth, RED)), (2465, 365, 2535, 435), method="sam", model=folder)
    assert iou(cut.mask, truth) > 0.93


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(fg.InputError, match=f"cannot load the model {tmp_path}"):
        fg.cut(np.zeros((9, 9), np.uint8), method="sam", model=tmp_path)
