"""Routes that take a photo as a file and answer at once."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response, UploadFile

from figureground import images
from figureground.borders import ownership
from figureground.core.errors import TooLargeError
from figureground.cutting import cut
from figureground.server.cache import decode
from figureground.server.exporting import MEDIA_TYPES, export
from figureground.server.schemas import MAX_OBJECTS, Method, Ownership, Select, Side
from figureground.stacking import layers

router = APIRouter(prefix="/api")
BOX = "X0,Y0,X1,Y1"
Points = Annotated[list[str] | None, Form(description="X,Y; may be repeated.")]


def binary(*media_types: str) -> dict[str, Any]:
    """How a route that answers with a file is described."""
    return {"response_class": Response, "responses": {200: {"content": {kind: {} for kind in media_types}}}}


FILES = binary("image/png", *MEDIA_TYPES.values())


@router.post("/cut", **binary("image/png"))
def cut_file(
    image: UploadFile,
    box: Annotated[str | None, Form(description=f"{BOX}. Without one, the main object.")] = None,
    keep: Points = None,
    drop: Points = None,
    method: Annotated[Method | None, Form()] = None,
    background: Annotated[Side, Form()] = "outside",
    select: Annotated[Select, Form()] = "auto",
    output: Annotated[Literal["cutout", "hard", "mask"], Form()] = "cutout",
) -> Response:
    """Cut one object out of a photo. The header X-Confidence holds the expected IoU."""
    result = cut(
        decode(image.file.read()),
        box or None,
        method=method,
        background=background,
        select=select,
        keep=keep,
        drop=drop,
    )
    data = images.encode(result.mask) if output == "mask" else result.to_bytes(hard=output == "hard")
    return Response(data, media_type="image/png", headers={"X-Confidence": f"{result.confidence:.4f}"})


@router.post("/ownership", response_model=Ownership)
def ownership_of_file(
    image: UploadFile,
    regions: UploadFile | None = None,
    method: Annotated[Literal["combined", "spectral"], Form()] = "combined",
) -> Any:
    """Say which region owns each border of a label image. Without one, regions are found in the photo."""
    photo = decode(image.file.read())
    return ownership(photo, regions.file.read() if regions else None, method=method).to_dict()


@router.post("/layers", **FILES)
def layers_of_file(
    image: UploadFile,
    box: Annotated[list[str], Form(description=f"{BOX}; repeat it for each object.")],
    format: Annotated[Literal["ora", "psd", "labels"], Form()] = "ora",
) -> Response:
    """Cut each box, and stack the objects by ownership."""
    if len(box) > MAX_OBJECTS:
        raise TooLargeError(f"a request may have at most {MAX_OBJECTS} boxes")
    data, media_type = export(layers(decode(image.file.read()), box), format, "")
    return Response(data, media_type=media_type)
