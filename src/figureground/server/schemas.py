"""The JSON that the service takes and gives. Coordinates are always pixels of the full photo."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6, allow_inf_nan=False)]
Method = Literal["network", "adaptive"]
Side = Literal["outside", "inside"]
Select = Literal["auto", "one", "all"]
MAX_OBJECTS, MAX_HINTS, MAX_STROKE_POINTS = 500, 300, 5000


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Hint(Strict):
    """A click, or a brush stroke through several points."""

    kind: Literal["keep", "drop"]
    points: list[tuple[Coordinate, Coordinate]] = Field(min_length=1, max_length=MAX_STROKE_POINTS)
    radius: float = Field(0, ge=0, le=5000)


class Recipe(Strict):
    """How to make one object's mask: cut the box, take a hypothesis, then apply the hints in order."""

    name: str = Field("Object", max_length=200)
    box: tuple[Coordinate, Coordinate, Coordinate, Coordinate] | None = Field(
        None, description="Without one, the main object."
    )
    method: Method | None = None
    background: Side = "outside"
    select: Select = "auto"
    pick: int = Field(default=1, ge=1, le=12, description="The hypothesis to take, from 1; past the last, the last.")
    hints: list[Hint] = Field(default=[], max_length=MAX_HINTS)
    base: str | None = Field(None, max_length=40, description="Start from this entry of the dataset under review.")


class Stack(Strict):
    objects: list[Recipe] = Field(min_length=1, max_length=MAX_OBJECTS)


class Export(Stack):
    format: Literal["png", "mask", "ora", "psd", "labels", "coco", "labelme"] = "png"
    ordered: bool = Field(False, description="The objects are listed back to front; otherwise ownership stacks them.")
    photo_name: str = Field("photo.jpg", max_length=1000, description="For COCO and labelme.")


class PhotoInfo(BaseModel):
    id: str
    width: int
    height: int


class MaskPreview(BaseModel):
    box: list[float] = Field(description="The part of the photo that `mask` covers.")
    mask: str = Field(description="A PNG data URL whose alpha is the mask, at a reduced size for a large box.")
    empty: bool
    confidence: float


class Hypothesis(BaseModel):
    origin: str
    confidence: float
    thumbnail: str = Field(description="A JPEG data URL.")


class Border(BaseModel):
    front: int
    back: int
    confidence: float
    length: int


class Ownership(BaseModel):
    order: list[int] = Field(description="Labels, back to front.")
    borders: list[Border]


class StackOwnership(BaseModel):
    order: list[int] = Field(description="Indices of the objects, back to front.")
    ticks: list[list[float]] = Field(description="x, y on a border, and a unit vector towards its owner.")


class Entry(BaseModel):
    key: str
    name: str
    confidence: float | None = None
    reviewed: bool = False


class Folder(BaseModel):
    review: bool = Field(description="The entries are the masks of a dataset, least sure first, and not photos.")
    entries: list[Entry]


class Choice(Strict):
    key: str = Field(max_length=1000, description="An entry's key, or an empty one for the sample photo.")


class Opened(PhotoInfo):
    object: Recipe | None = None


class Correction(Choice):
    object: Recipe


class StudioContext(BaseModel):
    result: list[dict[str, Any]] = Field([], max_length=MAX_HINTS)


class StudioParams(BaseModel):
    context: StudioContext | None = None


class StudioRequest(BaseModel):
    tasks: list[dict[str, Any]] = Field(max_length=10_000)
    label_config: str = ""
    params: StudioParams = StudioParams()


class Problem(BaseModel):
    detail: str
