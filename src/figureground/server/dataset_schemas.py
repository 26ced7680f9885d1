"""The JSON of the routes on the served dataset."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from figureground.server.schemas import MAX_OBJECTS, Look, Recipe, Strict
from figureground.server.uploads import PhotoInfo

Key = Annotated[int, Field(ge=0, lt=2**53)]
Token = Annotated[str, Field(min_length=1, max_length=200)]
Kind = Literal["none", "photo", "folder", "dataset", "clip"]
MAX_PAGE = 500


class TaskInfo(BaseModel):
    """An export or a tracking run. `lines` is its report, once it has ended."""

    name: str
    done: int = 0
    total: int = 0
    running: bool = True
    failed: bool = False
    lines: list[str] = []


class Source(BaseModel):
    """What the service was started on."""

    kind: Kind
    id: str = Field(description="Names the dataset in the routes under /api/datasets.")
    name: str
    methods: list[str] = Field(description="The default is the first.")
    labels: list[str] = []
    formats: list[str] = Field(default=[], description="In which the whole dataset can be exported.")
    published: bool = Field(default=True, description="Whether the output files hold every edit.")
    publishing_error: str | None = None
    task: TaskInfo | None = None


class Filters(BaseModel):
    search: str | None = Field(None, max_length=200, description="Part of the photo's name.")
    label: str | None = Field(None, max_length=1000)
    state: Literal["unreviewed", "doubtful", "edited", "approved", "uncut", "empty", "failed"] | None = None
    min_confidence: float | None = Field(None, ge=0, le=1)
    max_confidence: float | None = Field(None, ge=0, le=1)
    order: Literal["dataset", "confidence"] = "dataset"


class Paging(Filters):
    offset: Key = 0
    limit: int = Field(100, ge=1, le=MAX_PAGE)


class Step(Filters):
    """The photo `by` places after `key`, which was at `offset` when it was opened; or after the one at `offset`."""

    key: Key | None = None
    offset: Key | None = None
    by: int = Field(0, gt=-(2**31), lt=2**31)


class Place(BaseModel):
    key: int
    offset: int
    total: int


class Row(BaseModel):
    """A photo, or with `key` one of its objects."""

    photo: int
    name: str
    state: str
    confidence: float | None
    count: int | None = None
    error: str | None = None
    key: int | None = None
    version: str | None = None
    label: str | None = None
    doubtful: bool = False


class Page(BaseModel):
    total: int
    rows: list[Row]


class StoredObject(BaseModel):
    key: int
    version: str
    name: str = Field(description="Its label.")
    approved: bool
    doubtful: bool
    recipe: Recipe = Field(description="Gives the stored mask. Add hints to correct it.")


class Action(BaseModel):
    id: str
    undone: bool
    changes: list[str]


class StoredPhoto(BaseModel):
    key: int
    name: str
    version: str
    photo: PhotoInfo | None = Field(description="For the routes under /api/photos; null if it cannot be read.")
    error: str | None
    objects: list[StoredObject]
    history: list[Action] = Field(description="The newest first.")


class Saved(StoredPhoto):
    keys: list[int] = Field(description="Of the objects edited, in the order of the edits.")


class ObjectEdit(Strict):
    """Without `key`, a new object, which needs `label` and `recipe`."""

    key: Key | None = None
    version: Token | None = None
    label: str | None = Field(None, min_length=1, max_length=200)
    recipe: Recipe | None = None
    approved: bool | None = None
    deleted: bool = False


class Edits(Strict):
    action: Token = Field(description="Your own id for these edits. Sent again, they are not made twice.")
    version: Token = Field(description="The photo's.")
    soft: bool = Field(False, description="Store the masks' alpha too.")
    edits: list[ObjectEdit] = Field(min_length=1, max_length=10 * MAX_OBJECTS)


class Travel(Strict):
    actions: list[Token] = Field(max_length=MAX_PAGE)
    undone: bool = Field(description="Take these actions back, or make them again.")


class ObjectVersion(Strict):
    photo: Key
    key: Key
    version: Token


class Approvals(Strict):
    objects: list[ObjectVersion] = Field(max_length=MAX_PAGE)


class Approved(BaseModel):
    actions: list[str] = Field(description="One for each photo.")
    conflicts: int = Field(description="How many objects were left, since their photo's had changed.")


class DatasetExport(Look):
    format: Token


class Tracking(Strict):
    photo: Key = Field(description="The frame whose objects are followed.")
    backwards: bool = False
