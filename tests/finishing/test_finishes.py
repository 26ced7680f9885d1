import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import figureground as fg
from figureground import finishing
from figureground.core.geometry import Box, bounding_box
from figureground.core.instance import Instance
from figureground.finishing.colours import clean_colours
from tests.pictures import decoded, disc_mask, encoded

RED, GREEN, SHAPE = (220, 20, 20), (20, 220, 20), (300, 400)
DISC = disc_mask(SHAPE, 150, 140, 60)


def scene(mask, softness=1.2, dtype=np.uint8):
    """Red on green, with its exact alpha."""
    alpha = cv2.GaussianBlur(mask * np.uint8(255), (0, 0), softness)
    share = alpha[..., None] / 255
    pixels = np.rint((share * RED + (1 - share) * GREEN) * (np.iinfo(dtype).max / 255)).astype(dtype)
    return fg.open(pixels), Instance(Box.of(mask.shape), mask, alpha)


def rectangle(x0, y0, x1, y1):
    return Instance(Box(x0, y0, x1, y1), np.ones((y1 - y0, x1 - x0), bool)).on(Box.of(SHAPE))


def bounds(mask, **style):
    return bounding_box(finishing.render(*scene(mask, 0.3), **style)[..., 3] > 127)


@pytest.mark.parametrize("radius", [12, 60, 140])
def test_objects_of_any_size_fill_the_same_share(radius):
    mask = disc_mask(SHAPE, 170, 150, radius)
    assert bounds(mask, canvas=(200, 300), fill=0.8) == pytest.approx((20, 70, 180, 230), abs=2)


def test_fill_alone_keeps_the_photos_size_and_padding_limits_it():
    assert bounds(DISC, fill=0.5) == pytest.approx((125, 75, 275, 225), abs=1)
    assert bounds(DISC, fill=1, padding=30) == pytest.approx((80, 30, 320, 270), abs=1)


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        ((100, 200, 150, 300), (60, 40, 140, 200)),
        ((100, 200, 150, 299), (60, 40, 140, 200)),
        ((0, 100, 100, 150), (0, 60, 160, 140)),
        ((300, 0, 400, 50), (40, 0, 200, 80)),
        ((0, 100, 400, 300), (0, 100, 200, 200)),
        ((100, 0, 250, 300), (50, 0, 150, 200)),
    ],
    ids=["bottom", "nearly bottom", "left", "corner", "three sides", "top and bottom"],
)
def test_an_object_stays_against_the_edges_that_cut_it_off(box, expected):
    assert bounds(rectangle(*box), canvas=(200, 200), fill=0.8) == pytest.approx(expected, abs=1)


def test_an_object_that_only_grazes_the_edge_is_centred():
    assert bounds(disc_mask(SHAPE, 200, 200, 100), canvas=(200, 200), fill=0.8) == pytest.approx(
        (20, 20, 180, 180), abs=1
    )


@pytest.mark.parametrize("side", [17, 50, 80, 110, 333, 900])
@pytest.mark.parametrize("softness", [0.1, 2])
def test_no_size_shows_a_fringe(side, softness):
    rgba = finishing.render(*scene(DISC, softness), canvas=(side, side), fill=0.9).astype(float)
    assert (np.abs(rgba[..., :3] - RED).max(axis=2) * rgba[..., 3] / 255).max() < 6
    assert np.abs(rgba[rgba[..., 3] > 20, :3] - RED).max() < 25


def test_a_wide_veil_loses_the_colour_behind_it():
    alpha = np.where(disc_mask(SHAPE, 200, 150, 120), 100, 0).astype(np.uint8)
    ground = np.linspace((20, 200, 20), (60, 120, 200), SHAPE[1])[None]
    pixels = np.rint(alpha[..., None] / 255 * 240 + (1 - alpha[..., None] / 255) * ground).astype(np.uint8)
    errors = [np.abs(each[alpha > 0] - 240.0).mean() for each in (clean_colours(pixels, alpha), pixels)]
    assert errors[0] < 20 and errors[1] > 80


def test_a_shadow_is_the_same_on_white_and_on_nothing_and_lies_under_the_object():
    photo, box = scene(rectangle(150, 60, 250, 200))
    rgba, white = (finishing.render(photo, box, shadow=True, background=each) for each in (None, "white"))
    assert np.abs(decoded(fg.open(rgba).to_bytes("JPEG")) - white.astype(int)).mean() < 1
    assert (
        white[203, 200, 0] < 215 < white[208, 200, 0]
        and (white[230:] == 255).all()
        and (white[:170, :140] == 255).all()
    )
    assert white[100, 200].tolist() == list(RED) and not rgba[206, 200, :3].any()


def test_an_object_cut_off_at_the_bottom_has_no_shadow():
    pair = scene(rectangle(150, 60, 250, 300))
    assert np.array_equal(finishing.render(*pair, shadow=True), finishing.render(*pair))


def test_a_crop_holds_the_whole_shadow_and_outline():
    alpha = finishing.render(*scene(DISC), crop=True, shadow=True, outline=9)[..., 3]
    assert max(alpha[-1].max(), alpha[0].max(), alpha[:, 0].max()) < 3


@pytest.mark.parametrize("width", [1, 4, 12, 50])
def test_an_outline_is_round_and_as_wide_as_asked(width):
    rgba = finishing.render(*scene(DISC), outline=width, outline_colour="blue")
    distance = np.hypot(*(np.indices(SHAPE) + 0.5 - np.array([140, 150])[:, None, None])) - 60
    assert rgba[distance < 0.96 * width - 1.5, 3].min() > 240
    assert rgba[distance > max(width + 2, 4), 3].max() < 16
    assert np.sqrt(rgba[..., 3].sum() / 255 / np.pi) - 60 == pytest.approx(width, abs=0.8)
    assert width < 12 or rgba[140, 150 + 60 + width // 2].tolist() == [0, 0, 255, 255]


@pytest.mark.parametrize("style", [{}, {"canvas": (500, 200), "fill": 0.4}])
def test_a_blurred_background_has_none_of_the_objects_colour(style):
    pair = scene(DISC | rectangle(150, 140, 390, 141))
    blurred, clear = finishing.render(*pair, background="blur", **style), finishing.render(*pair, **style)[..., 3] == 0
    assert np.abs(blurred[clear] - np.array(GREEN)).max() <= 1


def test_a_blurred_background_loses_its_detail_and_stays_in_place():
    stripes = np.zeros((*SHAPE, 3), np.uint8)
    stripes[::2, :, 0], stripes[:, 300:, 2] = 200, 255
    blurred = finishing.render(fg.open(stripes), Instance(Box.of(SHAPE), DISC), background="blur")
    assert blurred[250:280, :, 0].std() < 3 and blurred[50, [280, 300, 320], 2].tolist() == pytest.approx(
        [0, 128, 255], abs=12
    )


def test_a_background_picture_covers_the_canvas_and_is_never_written_over(tmp_path):
    wide = np.zeros((50, 400, 3), np.uint8)
    wide[:, 150:250] = 0, 0, 200
    (path := tmp_path / "wall.png").write_bytes(encoded(wide))
    for background in (path, str(path), wide):
        assert finishing.render(*scene(DISC), background=background)[[0, -1], [0, -1]].tolist() == [[0, 0, 200]] * 2
    with pytest.raises(fg.InputError, match="is an input"):
        finishing.save(*scene(DISC), path, background=path)


def test_white_is_full_scale_behind_a_dark_16_bit_photo():
    photo, instance = scene(DISC)
    assert finishing.render(fg.open(photo.pixels * np.uint16(4)), instance, background="white")[0, 0].min() == 65535


def test_a_finish_does_not_depend_on_the_number_of_threads(monkeypatch):
    pair, results = scene(disc_mask((1300, 1400), 700, 650, 600)), []
    for threads in "13":
        monkeypatch.setenv("FIGUREGROUND_THREADS", threads)
        results.append(finishing.render(*pair, fill=0.9, shadow=True, outline=5))
    assert np.array_equal(*results)


def test_neighbours_combine_without_a_seam():
    halves = [scene(rectangle(*box))[1] for box in ((50, 50, 150, 200), (150, 50, 250, 200))]
    assert finishing.combine(halves).alpha[100, 140:160].min() >= 254


@pytest.mark.parametrize(
    ("style", "cause"),
    [
        ({"fill": 85}, "fill"),
        ({"fill": float("nan")}, "fill"),
        ({"shadow": "yes"}, "shadow"),
        ({"outline": -1}, "outline"),
        ({"outline": 60, "canvas": (100, 100)}, "no room"),
        ({"outline_colour": "blur"}, "colour"),
        ({"background": "missing.jpg"}, "cannot read missing.jpg"),
        ({"background": "whiet"}, "colour"),
        ({"crop": True, "padding": 10**6}, "limit"),
    ],
)
def test_unusable_options_are_named(style, cause):
    with pytest.raises(fg.InputError, match=cause):
        finishing.render(*scene(DISC), **style)


@given(
    st.tuples(st.integers(1, 60), st.integers(1, 60)),
    st.lists(st.tuples(*[st.integers(0, 60)] * 4), max_size=3),
    st.sampled_from([np.uint8, np.uint16]),
    st.sampled_from([None, "white", "#0008", "blur", np.zeros((3, 9, 4), np.uint8)]),
    st.fixed_dictionaries(
        {"canvas": st.tuples(st.integers(21, 90), st.integers(21, 90)), "shadow": st.booleans()},
        optional={"fill": st.floats(0.01, 1), "outline": st.integers(0, 5), "padding": st.integers(0, 5)},
    ),
)
def test_any_finish_of_any_shape_has_the_canvas_and_the_depth(shape, boxes, dtype, background, style):
    mask = np.zeros(shape, bool)
    for x, y, width, height in boxes:
        mask[y % shape[0] :, x % shape[1] :][: height + 1, : width + 1] = True
    result = finishing.render(*scene(mask, 0.5, dtype), background=background, **style)
    assert (result.shape[1::-1], result.dtype) == (style["canvas"], dtype)


def test_a_contact_sheet_puts_the_doubtful_cut_first():
    sure = fg.cut(scene(DISC)[0], (80, 70, 220, 210))
    empty = fg.cut(np.zeros((50, 50), np.uint8))
    sheet = finishing.contact_sheet([sure, empty]).astype(int)
    first, second = sheet[36:256, 10:230], sheet[36:256, -230:-10]
    assert first[110, 1].tolist() == [220, 30, 30] and np.ptp(first[110, 110]) == 0
    assert second[110, 110].tolist() == list(RED)


@pytest.mark.parametrize("canvas", ["1000 X 800", "1000*800", "1000x800px", "1000 px x 800 px", "1000,800"])
def test_a_canvas_is_read_as_people_type_it(canvas):
    assert finishing.check_style(canvas=canvas).canvas == (1000, 800)


@pytest.mark.parametrize(
    ("colour", "alpha"),
    [
        ("rgba(10, 20, 30, 1)", 255),
        ("rgba(10,20,30,0.2)", 51),
        ("rgb(10 20 30)", 255),
        ("RGB(10 20 30 / 20%)", 51),
        ("rgba(10, 20, 30, 128)", 128),
        ((10.0, 20.0, 30.0, 1), 1),
    ],
)
def test_a_colours_alpha_is_a_share_in_css_alone(colour, alpha):
    assert finishing.check_style(background=colour).background == (10, 20, 30, alpha)


@pytest.mark.parametrize(
    ("style", "cause"),
    [
        ({"canvas": "1.000x1.000"}, "thousands"),
        ({"canvas": "1,000x800"}, "1,000x800"),
        ({"background": (1.0, 1.0, 1.0)}, "0 to 255"),
        ({"background": (255, 255, 255, 0.5)}, "0 to 255"),
        ({"outline_colour": "0.2,0.4,0.6"}, "0 to 255"),
    ],
)
def test_numbers_on_another_scale_are_refused(style, cause):
    with pytest.raises(fg.InputError, match=cause):
        finishing.check_style(**style)
