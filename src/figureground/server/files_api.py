"""Routes that take a photo as a file and answer at once."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response, UploadFile

from figureground import images
from figureground.borders import ownership
from figureground.core.errors import TooLargeError
from figureground.cutting import cut
from figureground.server import finish_api
from figureground.server.exporting import FILES, MEDIA_TYPES, scene_file
from figureground.server.schemas import MAX_OBJECTS, Method, Ownership, Quality, Select
from figureground.server.settings import Settings
from figureground.server.uploads import decode
from figureground.stacking import layers

BOX = "X0,Y0,X1,Y1"
Points = Annotated[list[str] | None, Form(description="X,Y; may be repeated.")]
MethodField = Annotated[Method | None, Form()]
QualityField = Annotated[Quality | None, Form(description="By default fine, or what the service was started with.")]


def files_router(settings: Settings) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.post("/cut", **finish_api.PICTURES)
    def cut_file(
        image: UploadFile,
        finish: finish_api.FinishForm,
        box: Annotated[str | None, Form(description=f"{BOX}. Without one, the main object.")] = None,
        keep: Points = None,
        drop: Points = None,
        method: MethodField = None,
        quality: QualityField = None,
        select: Annotated[Select, Form()] = "auto",
        output: Annotated[Literal["cutout", "hard", "mask"], Form()] = "cutout",
    ) -> Response:
        """Cut one object out of a photo. X-Confidence holds the expected IoU, and X-Doubtful whether to look at it."""
        options = settings.options(method or ("adaptive" if finish.side == "inside" else None), quality)
        photo = decode(image.file.read())
        result = cut(photo, box or None, background=finish.side, select=select, keep=keep, drop=drop, **options)
        if output != "mask":
            return finish.respond(result, hard=output == "hard")
        return Response(images.encode(result.mask), media_type="image/png", headers=finish_api.cut_headers(result))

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
        method: MethodField = None,
        quality: QualityField = None,
    ) -> Response:
        """Cut each box, and stack the objects by ownership. X-Doubtful lists the boxes to look at, from 1."""
        if len(box) > MAX_OBJECTS:
            raise TooLargeError(f"a request may have at most {MAX_OBJECTS} boxes")
        scene = layers(decode(image.file.read()), box, **settings.options(method, quality))
        doubtful = ",".join(str(number) for number, layer in enumerate(scene.layers, 1) if layer.cut.doubtful)
        return Response(scene_file(scene, format), media_type=MEDIA_TYPES[format], headers={"X-Doubtful": doubtful})

    return router
