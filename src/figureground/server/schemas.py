"""The JSON that the service takes and gives. Coordinates are always pixels of the full photo."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from figureground.server.finish_api import Finish

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6, allow_inf_nan=False)]
Corners = tuple[Coordinate, Coordinate, Coordinate, Coordinate]
Method = Literal["network", "adaptive", "paper", "sam"]
Quality = Literal["fine", "fast"]
Side = Literal["outside", "inside"]
Select = Literal["auto", "one", "all"]
MAX_OBJECTS, MAX_HINTS, MAX_STROKE_POINTS = 500, 2000, 5000


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Hint(Strict):
    """A click, or a stroke through several points. Keep and drop change the part that they point at.

    Add and erase change their own pixels and no others.
    """

    kind: Literal["keep", "drop", "add", "erase"]
    points: list[tuple[Coordinate, Coordinate]] = Field(min_length=1, max_length=MAX_STROKE_POINTS)
    radius: float = Field(default=0, ge=0, le=5000)

    @property
    def exact(self) -> bool:
        return self.kind in ("add", "erase")

    @property
    def adds(self) -> bool:
        return self.kind in ("keep", "add")


class Recipe(Strict):
    """How to make one object's mask: cut the box, take a hypothesis, then apply the hints in order."""

    name: str = Field(default="Object", max_length=200)
    box: Corners | None = Field(default=None, description="Without one, the main object.")
    method: Method | None = None
    quality: Quality | None = Field(default=None, description="By default fine, or what the service was started with.")
    background: Side = "outside"
    select: Select = "auto"
    pick: int = Field(default=1, ge=1, le=12, description="The hypothesis to take, from 1; past the last, the last.")
    origin: str | None = Field(default=None, max_length=200, description="Overrules `pick`, if a hypothesis has it.")
    hints: list[Hint] = Field(default=[], max_length=MAX_HINTS)
    base: str | None = Field(default=None, max_length=200, description="Start from this mask of the served dataset.")
    applied: int = Field(default=0, ge=0, le=MAX_HINTS, description="How many of the hints `base` already obeys.")

    @property
    def chosen_method(self) -> str | None:
        return self.method or ("adaptive" if self.background == "inside" else None)

    @property
    def held(self) -> int:
        """How many of the hints the first mask already obeys."""
        return self.applied if self.base else 0

    def unedited(self) -> "Recipe":
        """The recipe of the method's first answer to the box."""
        return Recipe(**self.model_dump(include={"box", "method", "quality", "background", "select"}))


class Pointer(Strict):
    point: tuple[Coordinate, Coordinate]
    visible: Corners | None = Field(None, description="The part of the photo to look at; by default all of it.")
    method: Method | None = None


class Stack(Strict):
    objects: list[Recipe] = Field(min_length=1, max_length=MAX_OBJECTS)


class Look(Strict):
    """How a picture is made of objects."""

    hard: bool = Field(False, description="A binary edge, in place of alpha.")
    erase: bool = Field(False, description="The photo without the objects, in place of their cut-out.")
    finish: Finish = Finish()
    background_photo: str | None = Field(None, max_length=64, description="The id of a photo to put behind them.")


class Picture(Stack, Look):
    pass


class Export(Picture):
    format: Literal["png", "jpg", "mask", "ora", "psd", "labels", "coco", "labelme"] = "png"
    ordered: bool = Field(False, description="The objects are listed back to front; otherwise ownership stacks them.")
    photo_name: str = Field("photo.jpg", max_length=1000, description="For COCO and labelme.")


class MaskPreview(BaseModel):
    box: list[float] = Field(description="The part of the photo that `mask` covers.")
    level: int = Field(description="Of `mask`; 0 is the photo's own size. Tiles give the finer levels.")
    mask: str = Field(description="A PNG data URL whose alpha is the mask, at a reduced size for a large object.")
    empty: bool
    confidence: float
    doubtful: bool = Field(description="Whether a person should look at it, for its confidence or its outline.")
    prompt_box: list[float] | None = Field(description="The recipe's box, grown to hold what was kept outside it.")


class PointedAt(MaskPreview):
    recipe: Recipe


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
