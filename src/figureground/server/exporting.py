"""Several objects of one photo as a file."""

from functools import reduce

from figureground import images
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.cutting import Cut, Prompt, Session
from figureground.dataset.formats import coco, labelme
from figureground.dataset.formats.common import Options
from figureground.dataset.model import BOX, Head, Item, Labelled, Outcome, Shape, safe_name
from figureground.stacking import Scene

MEDIA_TYPES = {
    "ora": "image/openraster",
    "psd": "image/vnd.adobe.photoshop",
    "coco": "application/json",
    "labelme": "application/json",
}


def _united(scene: Scene) -> Cut:
    cuts = [layer.cut for layer in scene.layers]
    if len(cuts) == 1:
        return cuts[0]
    box = reduce(Box.union, (cut.box for cut in cuts))
    session = Session(scene.photo)
    return Cut(session, session.adopt(Prompt(box), Instance(box, scene.labels[box.slices] > 0)))


def _annotations(scene: Scene, format: str, name: str) -> bytes:
    head, size = Head("editor"), [scene.photo.width, scene.photo.height]
    outcomes = [
        Outcome(
            Shape(head.category(layer.name), BOX, list(cut.bounds or cut.box), id=number),
            cut.instance,
            round(cut.confidence, 4),
        )
        for number, layer in enumerate(scene.layers, 1)
        for cut in [layer.cut]
    ]
    labelled = Labelled(Item(name, "", size, id=1, stem=safe_name(name)), size, outcomes, suffix="")
    if format == "labelme":
        return next(iter(labelme.render(head, labelled, Options()).files.values()))
    entry = coco.render(head, labelled, Options()).entry
    return "".join(coco.assemble(head, lambda: iter([entry]))["annotations.json"]).encode()


def export(scene: Scene, format: str, photo_name: str) -> tuple[bytes, str]:
    """The file and its media type."""
    if format == "png":
        data = _united(scene).to_bytes()
    elif format == "mask":
        data = images.encode(scene.labels > 0)
    elif format in ("coco", "labelme"):
        data = _annotations(scene, format, photo_name)
    else:
        data = scene.to_bytes(".png" if format == "labels" else f".{format}")
    return data, MEDIA_TYPES.get(format, "image/png")
