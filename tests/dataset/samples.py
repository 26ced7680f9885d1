"""One small dataset, as each labelling tool saves it."""

import json

import numpy as np

from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.cutting.segmenter import Prediction, Segmenter
from figureground.dataset import Edit
from tests.pictures import RED, disc_mask, encoded, painted

SHAPE = 120, 200
MASK = disc_mask(SHAPE, 90, 60, 44) & ~disc_mask(SHAPE, 90, 60, 18)
IMAGE = painted((MASK, RED))
BOX = [40, 12, 140, 108]

COCO = {
    "info": {"mine": 1},
    "categories": [{"id": 0, "name": "other"}, {"id": 7, "name": "ring", "supercategory": "shape"}],
    "images": [
        {"id": 0, "file_name": "a.png", "width": 200, "height": 120, "camera": "left"},
        {"id": 5, "file_name": "empty.png", "width": 200, "height": 120},
    ],
    "annotations": [
        {"id": 0, "image_id": 0, "category_id": 7, "bbox": [40, 12, 100, 96], "segmentation": [], "note": "kept"}
    ],
}
STUDIO = {"x": 20, "y": 10, "width": 50, "height": 80, "rotation": 0, "rectanglelabels": ["ring"]}
RESULT = {"id": "r", "type": "rectanglelabels", "original_width": 200, "original_height": 120, "value": STUDIO}
FILES = {
    "coco": {"boxes.json": json.dumps(COCO, indent=1)},
    "yolo": {
        "data.yaml": "path: /elsewhere\ntrain: images\nval: absent\nnames: [no, ring]\n",
        "labels/a.txt": "1 0.45 0.5 0.5 0.8\n",
    },
    "voc": {
        "Annotations/a.xml": "<annotation>\n<filename>stale.png</filename><size><width>200</width><height>120</height>"
        "</size>\n<object><name>ring</name><difficult>0</difficult><bndbox><xmin>41</xmin><ymin>13</ymin>"
        "<xmax>140</xmax><ymax>108</ymax></bndbox></object></annotation>"
    },
    "labelme": {
        "a.json": json.dumps(
            {
                "imagePath": "..\\images\\a.png",
                "shapes": [{"label": "ring", "shape_type": "rectangle", "points": [[140, 12], [40, 108]]}],
            }
        )
    },
    "cvat": {
        "boxes.xml": '<annotations>\n<image id="3" name="a.png" width="200" height="120">\n'
        '<box label="ring" xtl="40" ytl="12" xbr="140" ybr="108"/></image></annotations>'
    },
    "label_studio": {
        "export.json": json.dumps(
            [{"id": 1, "data": {"image": "/data/upload/1/a.png"}, "annotations": [{"result": [RESULT]}]}]
        )
    },
    "csv": {"boxes.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,200,120,ring,40,12,140,108\n"},
}


class RedSegmenter(Segmenter):
    """All that is red in the box. It costs nothing, and its answer is known exactly."""

    calls = 0

    def predict(self, view):
        RedSegmenter.calls += 1
        yield Prediction(self.red(view) * np.uint8(255), 0.9, "red")

    def upsample(self, view, prediction):
        return self.red(view), None

    @staticmethod
    def red(view):
        return view.rgb[..., 0].astype(int) - view.rgb[..., 1] > 80


def write(folder, files, photos=("a.png", "empty.png")):
    """Write annotation files and photos; the result is the folder."""
    for name, content in ({f"images/{name}": encoded(IMAGE) for name in photos} | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content) if isinstance(content, dict | list) else content
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def coco_with(*annotations, **photo):
    """A COCO file with one photo."""
    records = [{"id": n, "image_id": 0, "category_id": 7} | each for n, each in enumerate(annotations)]
    return {"boxes.json": COCO | {"images": [COCO["images"][0] | photo], "annotations": records}}


def many_photos(folder, count):
    names = [f"{number}.png" for number in range(count)]
    return write(
        folder, {"boxes.csv": "image,x0,y0,x1,y1\n" + "".join(f"{name},40,12,140,108\n" for name in names)}, names
    )


def contents(folder, *, state=True):
    files = (path for path in folder.rglob("*") if path.is_file() and (state or ".figureground" not in path.parts))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def rle(mask):
    from pycocotools import mask as coco_masks

    return {"size": list(mask.shape), "counts": coco_masks.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()}


def published(out):
    """The output as pycocotools reads it: (photo name, label, mask, record) for each annotation."""
    from pycocotools.coco import COCO

    reader = COCO(out / "annotations.json")
    return [
        (reader.imgs[a["image_id"]]["file_name"], reader.cats[a["category_id"]]["name"], reader.annToMask(a) > 0, a)
        for a in reader.dataset["annotations"]
    ]


def block(x0, y0, x1, y1):
    """A rectangle as a person might draw it."""
    return Instance(Box(x0, y0, x1, y1), np.ones((y1 - y0, x1 - x0), bool))


def first_annotation(job, photo=0):
    return job.photo(job.photos().rows[photo].key).annotations[0]


def change(job, annotation, **fields):
    return job.apply([Edit(annotation=annotation.key, version=annotation.version, **fields)])
