"""OpenRaster: a zip of PNG layers, which Krita, GIMP and MyPaint open."""

import io
import zipfile
from xml.etree import ElementTree

from figureground import images
from figureground.core.parallel import parallel_map
from figureground.core.resampling import resize
from figureground.core.text import xml_safe
from figureground.images import Photo
from figureground.images.pixels import fitted, to_bytes
from figureground.stacking.rasters import Raster

THUMBNAIL_SIDE = 256  # The specification's maximum.


def write_ora(photo: Photo, rasters: list[Raster], clean: bool) -> list[bytes]:
    """Rasters come back to front; the file lists them front to back. `clean` cleans the colours of their edges."""
    root = ElementTree.Element("image", version="0.0.5", w=str(photo.width), h=str(photo.height))
    root.attrib |= {axis: str(round(dpi)) for axis, dpi in zip(("xres", "yres"), photo.resolution or (), strict=False)}
    stack, sources = ElementTree.SubElement(root, "stack"), [f"data/{index}.png" for index in range(len(rasters))]
    for raster, source in zip(rasters[::-1], sources[::-1], strict=True):
        x, y = map(str, raster.box[:2])
        ElementTree.SubElement(stack, "layer", name=xml_safe(raster.name), src=source, x=x, y=y)

    def encoded(raster: Raster) -> bytes:
        return images.encode((raster.cleaned() if clean else raster).rgba(), profile=photo.profile)

    files = {"mimetype": b"image/openraster"}  # First, and not compressed.
    files["stack.xml"] = ElementTree.tostring(root, encoding="UTF-8", xml_declaration=True)
    pictures = parallel_map(encoded, [Raster.of("", photo, photo.frame), *rasters])
    files |= dict(zip(["mergedimage.png", *sources], pictures, strict=True))
    small = fitted(photo.frame.shape, min(THUMBNAIL_SIDE, max(photo.frame.shape)))
    files["Thumbnails/thumbnail.png"] = images.encode(to_bytes(resize(photo.to_array(), small)))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return [buffer.getvalue()]
