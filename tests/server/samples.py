"""Two discs side by side, alone and as a dataset."""

from fastapi.testclient import TestClient

import figureground as fg
from figureground.server import Settings, create_app
from tests.pictures import BLUE, RED, disc_mask, encoded, painted

SHAPE = 120, 240
LEFT, RIGHT = disc_mask(SHAPE, 60, 60, 40), disc_mask(SHAPE, 180, 60, 40)
LEFT_BOX, RIGHT_BOX = (15, 15, 105, 105), (135, 15, 225, 105)
DISCS = painted((LEFT, RED), (RIGHT, BLUE))
DISCS_PNG = encoded(DISCS)


def client_of(**settings):
    return TestClient(create_app(Settings(**settings)), base_url="http://127.0.0.1:8000")


def uploaded(client, image):
    return f"/api/photos/{client.post('/api/photos', files={'image': ('a', encoded(image))}).json()['id']}"


def folder_of(path, *names, photo=DISCS_PNG):
    path.mkdir(parents=True, exist_ok=True)
    for name in names:
        (path / name).write_bytes(photo)
    return path


def labelled(path, boxes, *, out=None, photo=DISCS_PNG, to="coco"):
    """The output of `label`, from each photo's labels: "red" has the left box and "blue" the right."""
    folder = folder_of(path / "in", *boxes, photo=photo)
    rows = [
        ",".join(map(str, [name, *{"red": LEFT_BOX, "blue": RIGHT_BOX}[label], label]))
        for name, labels in boxes.items()
        for label in labels
    ]
    (folder / "boxes.csv").write_text("\n".join(["image,x0,y0,x1,y1,label", *rows]))
    fg.label(folder / "boxes.csv", out := out or path / "out", to=to, quality="fast")
    return out
