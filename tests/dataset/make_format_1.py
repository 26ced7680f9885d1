"""Writes format_1.zip: a project with jobs and corrections as figureground 0.2.0 stored them.

Run it with that version (commit d7aa6a0) on the path, in an empty folder.
"""

import base64
import json
import shutil
from pathlib import Path

import numpy as np
from figureground.dataset.assembly import save_correction
from figureground.dataset.state import Job, pack, unpack
from PIL import Image, ImageDraw

import figureground as fg
from figureground.dataset import review

assert fg.__version__ == "0.2.0"
Path("project/photos").mkdir(parents=True)
rows = ["image,x0,y0,x1,y1,label"]
for number in range(4):
    photo, x = Image.new("RGB", (200, 120), (225, 225, 210)), 20 + 10 * number
    ImageDraw.Draw(photo).ellipse((x, 20, x + 70, 90), (200, 40, 40))
    ImageDraw.Draw(photo).ellipse((140, 50, 190, 100), (40, 70, 190))
    photo.save(f"project/photos/{number}.png")
    rows += [f"{number}.png,{x - 5},15,{x + 75},95,red", f"{number}.png,135,45,195,105,blue"]
Path("project/boxes.csv").write_text("\n".join(rows))
shapes = [{"label": "red", "shape_type": "rectangle", "points": [[15, 15], [95, 95]]}] * 2
embedded = base64.b64encode(Path("project/photos/0.png").read_bytes()).decode()
Path("project/drawn").mkdir()
for name in "ab":
    Path(f"project/drawn/{name}.json").write_text(
        json.dumps({"imagePath": "x.png", "imageData": embedded, "shapes": shapes})
    )

for to in ("coco", "yolo", "labelme", "cvat", "png", "embedded"):
    if to == "embedded":
        fg.label("project/drawn", f"project/{to}")
    else:
        fg.label("project/boxes.csv", f"project/{to}", images="project/photos", to=to)
    job = Job.load(Path("project", to).resolve().as_posix())
    entry = list(review.entries(job))[2]
    mask = unpack(entry.packed)
    corrected = type(mask)(type(mask.box)(50, 20, 90, 70), np.ones((50, 40), bool))
    save_correction(job, entry, pack(corrected, 1.0))
shutil.make_archive("format_1", "zip", ".", "project")
