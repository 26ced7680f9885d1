"""The options of a finished picture, as JSON and as form fields."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Depends, Form, Response, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from figureground.cutting import Cut
from figureground.finishing import Style, check_style
from figureground.finishing.style import BLUR, MAX_OUTLINE, parse_colour
from figureground.images import Photo, check_size
from figureground.server.responses import binary
from figureground.server.settings import MAX_PIXELS
from figureground.server.uploads import decode

Format = Literal["png", "webp", "tif", "jpg"]
MEDIA_TYPES = {"png": "image/png", "webp": "image/webp", "tif": "image/tiff", "jpg": "image/jpeg"}
PICTURES = binary(*MEDIA_TYPES.values())
MAX_PADDING = 10_000


class Finish(BaseModel):
    """Framing, background and effects."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    background: str | None = Field(default=None, max_length=100, description="A CSS colour, or blur.")
    crop: bool = False
    canvas: tuple[int, int] | None = Field(default=None, description="Width and height.")
    padding: int = Field(default=0, ge=0, le=MAX_PADDING)
    fill: float | None = Field(default=None, description="The share of the canvas that the object fills.")
    shadow: bool | float = Field(default=False, description="A contact shadow, or its strength from 0 to 1.")
    outline: int = Field(default=0, ge=0, le=MAX_OUTLINE, description="The width of a sticker border in pixels.")
    outline_colour: str = Field(default="white", max_length=100)

    def style(self, photo: Photo, picture: Photo | None = None) -> Style:
        """The checked options for a photo, with `picture` as the background if there is one."""
        style: Any = self.model_dump()
        # The library takes other text for the name of a file, which a request must never be able to give.
        named = self.background and (BLUR if self.background == BLUR else parse_colour(self.background))
        style["background"] = picture or named or None
        checked, margin = check_style(**style), 2 * (self.padding + self.outline)
        if checked.canvas:
            check_size(*checked.canvas, limit=MAX_PIXELS)
        elif checked.crop:  # The canvas grows round the object, which is at most the photo.
            check_size(*(round(side / (self.fill or 1)) + margin for side in photo.frame[2:]), limit=2 * MAX_PIXELS)
        return style


def cut_headers(cut: Cut) -> dict[str, str]:
    return {"X-Confidence": f"{cut.confidence:.4f}", "X-Doubtful": "true" if cut.doubtful else "false"}


@dataclass(frozen=True)
class FinishFields:
    """The form fields of a finish. As on the command line, `background` may also name the `side` of the box."""

    finish: Finish
    side: str
    picture: UploadFile | None
    format: Format

    def respond(self, cut: Cut, *, hard: bool = False) -> Response:
        style = self.finish.style(cut.photo, decode(self.picture.file.read()) if self.picture else None)
        data = cut.to_bytes(self.format, hard=hard, **style)
        return Response(data, media_type=MEDIA_TYPES[self.format], headers=cut_headers(cut))


def _finish_fields(
    background: Annotated[
        list[Annotated[str, Field(max_length=100)]] | None,
        Form(description="A CSS colour or blur, to go behind the object; or inside, if the box marks background."),
    ] = None,
    background_image: UploadFile | None = None,
    crop: Annotated[bool, Form()] = False,
    canvas: Annotated[str | None, Form(description="WIDTHxHEIGHT.")] = None,
    padding: Annotated[int, Form(ge=0, le=MAX_PADDING)] = 0,
    fill: Annotated[
        float | None, Form(gt=0, le=1, description="The share of the canvas that the object fills.")
    ] = None,
    shadow: Annotated[bool | Annotated[float, Field(ge=0, le=1)], Form(description="true, or a strength.")] = False,
    outline: Annotated[int, Form(ge=0, le=MAX_OUTLINE, description="A sticker border's width in pixels.")] = 0,
    outline_colour: Annotated[str, Form(max_length=100)] = "white",
    format: Annotated[Format, Form()] = "png",
) -> FinishFields:
    texts = background or []
    finish = Finish(
        background=next((text for text in reversed(texts) if text not in ("inside", "outside")), None),
        crop=crop,
        canvas=check_style(canvas=canvas or None).canvas,
        padding=padding,
        fill=fill,
        shadow=shadow,
        outline=outline,
        outline_colour=outline_colour,
    )
    return FinishFields(finish, "inside" if "inside" in texts else "outside", background_image, format)


FinishForm = Annotated[FinishFields, Depends(_finish_fields)]
