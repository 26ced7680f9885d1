import cv2
import numpy as np

from figureground.cutting.detail import local_colour
from tests.pictures import GROUND, RED, disc_mask


def test_matte_recovers_the_alpha_of_a_blurred_edge():
    truth = cv2.GaussianBlur(disc_mask((300, 400), 200, 150, 100).astype(np.float32), (0, 0), 1)
    image = (truth[..., None] * RED + (1 - truth[..., None]) * GROUND).round().astype(np.uint8)
    mask = truth > 0.5
    error = np.abs(local_colour.matte(image, mask) / 255 - truth).sum()
    assert error < np.abs(mask - truth).sum() / 3


def test_matte_keeps_a_sharp_edge_sharp():
    mask = disc_mask((120, 200), 90, 60, 40)
    image = np.where(mask[..., None], RED, GROUND).astype(np.uint8)
    assert np.array_equal(local_colour.matte(image, mask), mask * np.uint8(255))


def test_matte_follows_the_mask_where_the_colours_say_nothing():
    mask = disc_mask((120, 200), 90, 60, 40)
    alpha = local_colour.matte(np.full((120, 200, 3), 128, np.uint8), mask)
    assert np.array_equal(alpha > 127, mask)
