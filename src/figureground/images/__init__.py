"""Reading and writing pictures. One reader serves every interface."""

from figureground.images.photo import Photo
from figureground.images.pixels import MAX_PIXELS, check_size
from figureground.images.reading import (
    PHOTO_SUFFIXES,
    ImageLike,
    is_photo_name,
    open,
    read_comment,
    read_mask,
    read_picture,
)
from figureground.images.writing import encode, format_of, save

__all__ = [
    "MAX_PIXELS",
    "PHOTO_SUFFIXES",
    "ImageLike",
    "Photo",
    "check_size",
    "encode",
    "format_of",
    "is_photo_name",
    "open",
    "read_comment",
    "read_mask",
    "read_picture",
    "save",
]
