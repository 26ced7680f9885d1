"""Ultralytics' own check of a dataset and of each photo and label file. Prints the classes found in each split.

It runs as a script, since importing Ultralytics patches Pillow and OpenCV.
"""

import importlib.metadata
import json
import os
import sys
from pathlib import Path
from unittest.mock import patch

if __name__ == "__main__":
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(Path.cwd()))
    version = importlib.metadata.version
    # The import asks for torchvision's version, which the check does not need.
    with patch("importlib.metadata.version", lambda name: "0.0.0" if name == "torchvision" else version(name)):
        from ultralytics.data import utils

    with patch.object(utils, "check_font", create=True):  # Some versions would download one.
        data = utils.check_det_dataset(sys.argv[1], autodownload=False)
    found = {"train": [], "val": []}
    for split, classes in found.items():
        folders = [data[split]] if isinstance(data[split], str) else data[split]
        photos = [str(path) for folder in folders for path in sorted(Path(folder).iterdir())]
        for photo, labels in zip(photos, utils.img2label_paths(photos), strict=True):
            assert photo.rpartition(".")[2] in utils.IMG_FORMATS, photo
            _, boxes, _, segments, *_, message = utils.verify_image_label(
                (photo, labels, "", False, data["nc"], 0, 0, False)
            )
            assert not message and len(segments) == len(boxes), message
            classes += [data["names"][int(box[0])] for box in boxes]
    print(json.dumps(found))
