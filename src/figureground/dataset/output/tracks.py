"""Writing the tracks of a clip as a dataset."""

from collections.abc import Iterable, Iterator, Sequence

from figureground.core.files import PathLike
from figureground.core.instance import Instance
from figureground.dataset import storage
from figureground.dataset.formats import writers
from figureground.dataset.formats.common import OutputOptions
from figureground.dataset.formats.tracks import encoded_frame
from figureground.dataset.output.files import check_claim
from figureground.dataset.output.instances import OWNER, write_dataset
from figureground.dataset.summary import Summary
from figureground.tracking import Clip


def check_folder(out: PathLike, to: str) -> None:
    """Refuse now, before any tracking, a folder that `write_tracks` would refuse."""
    check_claim(storage.location(out), to, writers()[to].OWNS, OWNER)


def write_tracks(
    clip: Clip, masks: Iterable[Sequence[Instance]], out: PathLike, *, to: str = "davis", tolerance: float | None = None
) -> Summary:
    """Write a clip's masks in any format of `label`.

    Parameters
    ----------
    clip : Clip
        From `open_clip`.
    masks : iterable of list of Instance
        For each frame, its objects. An instance's `label` is its class, and its `id` its track, from 1.
    out : str or path
        The output folder.
    to : {"davis", "mots", "cvat-video", "coco", "yolo", "labelme", "cvat", "png"}
        Formats for photos get a video's frames as JPEG files.
    tolerance : float, optional
        As for `label`.
    """
    is_folder, copies = clip.path.is_dir(), getattr(writers()[OutputOptions(to).to], "COPIES_PHOTOS", False)
    names = [file.name for file in clip.files] if is_folder else [f"{number:05d}.jpg" for number in range(len(clip))]
    files: Iterator[bytes | None] = (None for _ in names)
    if is_folder and copies:
        files = (file.read_bytes() for file in clip.files)
    elif not is_folder and (copies or to in ("coco", "png")):
        files = map(encoded_frame, clip)
    photos = (
        (clip.frame[2:], data, [each for each in own if each.area]) for own, data in zip(masks, files, strict=True)
    )
    return write_dataset(out, names, photos, to=to, tolerance=tolerance)
