"""OpenRaster: a zip of PNG layers, which Krita, GIMP and MyPaint open."""

import io
import zipfile
from xml.etree import ElementTree

from figureground import images
from figureground.core.parallel import parallel_map
from figureground.core.resampling import resize
from figureground.core.text import xml_safe
from figureground.images.drawing import fitted
from figureground.images.photo import to_bytes
from figureground.stacking.sheets import Sheet

THUMBNAIL_SIDE = 256  # The specification's maximum.


def write_ora(sheets: list[Sheet], profile: bytes | None) -> list[bytes]:
    """Sheets come back to front; the file lists them front to back."""
    ground = sheets[0]
    assert ground.flattened is not None
    root = ElementTree.Element("image", version="0.0.5", w=str(ground.box.width), h=str(ground.box.height))
    stack = ElementTree.SubElement(root, "stack")
    files = {"mimetype": b"image/openraster"}  # First, and not compressed.
    pictures = list(parallel_map(lambda sheet: images.encode(sheet.rgba, profile=profile), sheets))
    for index, sheet in reversed(list(enumerate(sheets))):
        source = f"data/{index}.png"
        ElementTree.SubElement(
            stack, "layer", name=xml_safe(sheet.name), src=source, x=str(sheet.box.x0), y=str(sheet.box.y0)
        )
        files[source] = pictures[index]
    files["stack.xml"] = ElementTree.tostring(root, encoding="UTF-8", xml_declaration=True)
    files["mergedimage.png"] = (
        files["data/0.png"] if ground.flattened is ground.rgba else images.encode(ground.flattened, profile=profile)
    )
    shape = ground.box.shape
    files["Thumbnails/thumbnail.png"] = images.encode(
        to_bytes(resize(ground.flattened, fitted(shape, min(THUMBNAIL_SIDE, max(shape)))))
    )
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return [buffer.getvalue()]
