import json

import datumaro
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as rle
from pycocotools.coco import COCO

import figureground as fg
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.metrics import iou
from figureground.dataset.output.tracks import write_tracks
from figureground.dataset.reading import read_dataset
from figureground.tracking import open_clip
from tests.tracking.clips import SHAPE, ball, box_at, rolling, write_frames, write_video

FRAMES, MASKS = rolling(4)
STILL = ball(250)


@pytest.fixture
def written(tmp_path):
    """A ball that is hidden on frame 2, and a still second object."""

    def objects(number):
        moving = MASKS[number] & (number != 2)
        return [
            Instance(Box.of(SHAPE), mask, None, 0.9, *who) for mask, who in ((moving, ("ball", 1)), (STILL, ("a<b", 2)))
        ]

    def written(to):
        write_tracks(
            open_clip(write_video(tmp_path / "a.mp4", FRAMES)), map(objects, range(4)), tmp_path / "out", to=to
        )
        return tmp_path / "out"

    return written


def cvat_boxes(*keys):
    boxes = "".join(
        '<box frame="{}" outside="{}" occluded="0" keyframe="1" xtl="{}" ytl="{}" xbr="{}" ybr="{}">'
        '<attribute name="kind">toy</attribute></box>'.format(frame, outside, *box_at(x))
        for frame, x, outside in keys
    )
    meta = "<meta><task><size>4</size><source>a.mp4</source></task></meta>"
    return f'<annotations><version>1.1</version>{meta}<track id="0" label="ball">{boxes}</track></annotations>'


def values(path):
    return np.asarray(Image.open(path))


def test_davis_has_a_palette_picture_for_each_frame(written):
    out = written("davis")
    assert np.array_equal(values(out / "masks/00001.png"), MASKS[1] + 2 * STILL)
    assert np.array_equal(values(out / "masks/00002.png"), 2 * STILL)
    assert Image.open(out / "masks/00000.png").getpalette()[:12] == [0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0]


def test_mots_is_read_by_datumaro_and_pycocotools(written):
    out = written("mots")
    dataset = datumaro.Dataset.import_from(str(out), "mots")
    last = max(dataset, key=lambda item: item.id).annotations
    assert [(each.label, each.attributes["track_id"]) for each in last] == [(0, 1), (1, 2)]
    lines = [line.split() for line in (out / "instances.txt").read_text().splitlines()]
    assert [line[:3] for line in lines[3:6]] == [["1", "2002", "2"], ["2", "2002", "2"], ["3", "1001", "1"]]
    assert np.array_equal(rle.decode({"size": SHAPE, "counts": lines[5][5]}), MASKS[3])


def test_cvat_s_tracks_go_outside_while_hidden(written):
    dataset = datumaro.Dataset.import_from(str(written("cvat-video") / "annotations.xml"), "cvat")
    shapes = {
        (item.attributes["frame"], each.attributes["track_id"]): each for item in dataset for each in item.annotations
    }
    assert [shapes[frame, 1].attributes["outside"] for frame in range(4)] == [False, False, True, False]
    assert dataset.categories()[datumaro.AnnotationType.label][shapes[3, 2].label].name == "a<b"
    assert iou(rle.decode(rle.frPyObjects([list(shapes[3, 1].points)], *SHAPE))[..., 0] > 0, MASKS[3]) > 0.95


def test_coco_has_track_ids_and_the_frames_of_a_video(written):
    out = written("coco")
    coco = COCO(out / "annotations.json")
    assert [each["attributes"]["track_id"] for each in coco.anns.values()] == [1, 2, 1, 2, 2, 1, 2]
    assert np.array_equal(coco.annToMask(coco.anns[6]), MASKS[3])
    assert np.abs(values(out / "images" / coco.imgs[4]["file_name"]) - FRAMES[3].astype(int)).mean() < 4


def test_label_fills_in_cvat_s_key_frames_from_the_video(tmp_path):
    write_video(tmp_path / "a.mp4", FRAMES)
    (tmp_path / "boxes.xml").write_text(cvat_boxes((0, 40, 0), (2, 56, 0), (3, 56, 1)))
    fg.label(tmp_path / "boxes.xml", tmp_path / "out", to="davis", quality="fast")
    found = [values(file) == 1 for file in sorted((tmp_path / "out/masks").iterdir())]
    assert min(map(iou, found[:3], MASKS)) > 0.85
    assert not found[3].any()


def test_label_gives_cvat_its_tracks_back_with_their_attributes(tmp_path):
    (tmp_path / "boxes.xml").write_text(cvat_boxes((1, 48, 0), (2, 56, 1)))
    frames = write_frames(tmp_path / "frames", FRAMES)
    fg.label(tmp_path / "boxes.xml", tmp_path / "out", images=frames, to="cvat-video", quality="fast")
    dataset = datumaro.Dataset.import_from(str(tmp_path / "out/annotations.xml"), "cvat")
    shapes = [(item.attributes["frame"], each) for item in dataset for each in item.annotations]
    assert [(frame, *map(each.attributes.get, ("track_id", "outside", "kind"))) for frame, each in shapes] == [
        (1, 0, False, "toy"),
        (2, 0, True, "toy"),
    ]


def test_label_reads_a_mot_sequence(tmp_path):
    for folder in ("gt", "img1"):
        (tmp_path / "seq" / folder).mkdir(parents=True)
    for number, frame in enumerate(FRAMES, 1):
        Image.fromarray(frame).save(tmp_path / f"seq/img1/{number:06d}.jpg", quality=95)
    (tmp_path / "seq/gt/gt.txt").write_text("1,7,23,43,34,34,1,3,0.9\n1,8,0,0,9,9,0,8,1\n3,7,39,43,34,34,1,3,1\n")
    summary = fg.label(tmp_path / "seq", tmp_path / "out", quality="fast")
    coco = json.loads((tmp_path / "out/annotations.json").read_text())
    assert [(each["image_id"], each["attributes"]["track_id"]) for each in coco["annotations"]] == [(1, 7), (3, 7)]
    assert [each["name"] for each in coco["categories"]] == ["car"]
    assert iou(rle.decode(coco["annotations"][1]["segmentation"]) > 0, MASKS[2]) > 0.85
    assert any("ignored" in line for line in summary.lines())


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("gt.txt", "1,1,0,0,9,9\n2,1,0,0,x,9\n", "line 2"),
        ("gt.txt", "0,1,0,0,9,9\n", "from 1"),
        ("gt.txt", "999999999,1,0,0,9,9\n", "1,000,000 frames"),
        ("a.xml", cvat_boxes((-3, 40, 0)), "frame -3"),
    ],
)
def test_bad_tracks_are_refused_with_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(fg.InputError, match=cause):
        fg.label(tmp_path / name, tmp_path / "out")


def test_the_command_writes_masks_and_then_another_format(run, tmp_path):
    write_frames(tmp_path / "clip", FRAMES)
    arguments = (
        "track",
        "clip",
        "--box",
        "39,43,73,77",
        "--frame",
        2,
        "--label",
        "ball",
        "--correct",
        "0:1:hidden",
        "-o",
        "out",
    )
    assert "in sight in 3 of 4 frames" in run(*arguments).stderr
    assert iou(values(tmp_path / "out/masks/11.png") == 1, MASKS[3]) > 0.85
    assert run(*arguments, "--to", "yolo").returncode == 0
    assert sorted(len(file.read_text().splitlines()) for file in tmp_path.glob("out/labels/*/*.txt")) == [0, 1, 1, 1]


@pytest.mark.parametrize(
    "text",
    [
        "1 7  10.5 20 30 40 1 2 1 \n",
        "1\t7\t10.5\t20\t30\t40\t1\t2\t1\r\n",
        "1;7;10,5;20;30;40;1;2;1\n",
        '"1","7","10.5","20","30","40","1","2","1",\n',
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,class,visibility\n\n1,7,10.5,20,30,40,1,2,1\n",
    ],
)
def test_mot_boxes_are_read_as_trackers_and_spreadsheets_write_them(tmp_path, text):
    (tmp_path / "gt.txt").write_text(text)
    (tmp_path / "labels.txt").write_text("cup \nsoup spoon \n")
    (tmp_path / "seqinfo.ini").write_text('[Sequence]\nseqLength="2"\n')
    dataset = read_dataset(str(tmp_path / "gt.txt"))
    [shape], [] = (item.shapes for item in dataset.items)
    assert (dataset.header.name_of(shape), shape.points) == ("soup spoon", [10.5, 20, 40.5, 60])
    assert shape.attributes == {"track_id": 7, "visibility": 1}
