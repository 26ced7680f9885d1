"""Reading and writing pictures. One reader serves every interface."""

from figureground.images.photo import Photo
from figureground.images.reading import MAX_PIXELS, ImageLike, Recall, check_size, open, read_picture
from figureground.images.writing import encode, format_of, save

__all__ = ["MAX_PIXELS", "ImageLike", "Photo", "Recall", "check_size", "encode", "format_of", "open", "read_picture", "save"]
