"""A dataset's stored objects as recipes, and edited recipes as changes to the store."""

import math
import threading
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import cached

from figureground.core.errors import InputError
from figureground.core.geometry import Box, bounding_box, reframe
from figureground.core.instance import Instance
from figureground.core.text import one_line
from figureground.dataset import Annotation, Conflict, Edit, Job, storage
from figureground.server import dataset_schemas as schemas
from figureground.server.pacing import Budget
from figureground.server.recipes import CutCache
from figureground.server.schemas import Recipe
from figureground.server.settings import MASK_CACHE_BYTES, Settings
from figureground.server.uploads import Upload, Uploads, byte_cache

NO_MASK = Instance(Box(0, 0, 0, 0), np.zeros((0, 0), bool), confidence=0.0)
# What is stored beside a mask, so that its strokes stay in force and its box can be cut again.
RECIPE_FIELDS = {"box", "method", "background", "select", "pick", "origin", "hints"}


def trimmed(instance: Instance) -> Instance:
    """The instance, as far as its mask or its alpha reaches."""
    reach = instance.mask if instance.alpha is None else instance.mask | (instance.alpha > 0)
    extent = (bounding_box(reach) or Box(0, 0, 0, 0)).moved(instance.extent.x0, instance.extent.y0)
    alpha = None if instance.alpha is None else reframe(instance.alpha, instance.extent, extent)
    return replace(instance, extent=extent, mask=instance.on(extent), alpha=alpha)


class Review:
    """A job's store, as the page sees it. It keeps nothing that could go stale: a mask's name holds its version."""

    def __init__(self, job: Job, settings: Settings, uploads: Uploads) -> None:
        self.job, self.uploads, self._settings = job, uploads, settings
        self._masks = byte_cache(MASK_CACHE_BYTES, lambda instance: 2 * instance.mask.nbytes)
        self._remembered = cached(self._masks, lambda base, _: base, threading.Lock())(lambda _, read: read())
        self.cuts = CutCache(settings, self.mask)

    def _read_mask(self, base: str) -> Instance:
        photo = base.partition(":")[0]
        for annotation in self.job.photo(int(photo)).annotations if photo.isdecimal() and len(photo) < 16 else []:
            if base == f"{photo}:{annotation.key}:{annotation.version}":
                return annotation.instance or NO_MASK
        raise Conflict("the stored mask has changed since it was opened")

    def mask(self, base: str) -> Instance:
        """The mask that a recipe's `base` names."""
        return self._remembered(base, lambda: self._read_mask(base))

    def upload(self, key: int) -> Upload:
        if self.job.is_folder and not storage.is_remote(folder := self.job.folder):
            name = self.job.photo(key).name
            if not Path(folder, name).resolve().is_relative_to(Path(folder).resolve()):
                raise InputError(f"{name} is a link that leads out of the served folder")
        return self.uploads.add(self.job.read_photo(key))

    def recipe(self, photo: int, annotation: Annotation, frame: Box) -> Recipe:
        """The recipe whose result is the stored mask."""
        base = f"{photo}:{annotation.key}:{annotation.version}"
        self._remembered(base, lambda: annotation.instance or NO_MASK)
        fields = (annotation.extra or {}).get("recipe")
        if fields is None:
            x0, y0, x1, y1 = annotation.box or (0, 0, 0, 0)
            box = Box(math.floor(x0), math.floor(y0), math.ceil(x1), math.ceil(y1)).intersection(frame)
            fields = {"box": box if box.area else None, "select": "one"}
        elif fields["method"] == "sam" != self._settings.method:  # Its mask stays, and corrections use the default.
            fields = fields | {"method": None}
        return Recipe(**fields, base=base, applied=len(fields.get("hints", ())))

    def photo(self, key: int) -> schemas.StoredPhoto:
        """All of a photo's objects. One that cannot be read comes with the reason."""
        stored, upload = self.job.photo(key), None
        error = stored.error and one_line(f"{stored.name}: {stored.error}")
        try:
            upload = None if error else self.upload(key)
        except (InputError, OSError) as problem:
            error = one_line(str(problem))
        objects = [
            schemas.StoredObject(
                key=each.key,
                version=each.version,
                name=one_line(each.label),
                approved=each.state == "approved",
                doubtful=each.doubtful,
                recipe=self.recipe(key, each, upload.photo.frame),
            )
            for each in stored.annotations
            if upload
        ]
        history = [schemas.Action(id=a.id, undone=a.undone, changes=a.changes) for a in self.job.history(key)]
        return schemas.StoredPhoto(
            key=key,
            name=one_line(stored.name),
            version=stored.version,
            photo=upload.info if upload else None,
            error=error,
            objects=objects,
            history=history,
        )

    def _edit(self, key: int, edits: schemas.Edits, edit: schemas.ObjectEdit, budget: Budget) -> Edit:
        fields: dict[str, Any] = {"label": edit.label, "approved": edit.approved, "deleted": edit.deleted or None}
        if edit.recipe:
            cut = self.cuts.cut(self.upload(key), edit.recipe, soft=edits.soft, budget=budget)
            prompt = cut.result.prompt
            recipe = edit.recipe.model_dump(include=RECIPE_FIELDS, mode="json")
            fields |= {
                "instance": trimmed(cut.instance),
                "box": prompt.figure_box or cut.bounds,
                "extra": {"recipe": recipe},
            }
        if edit.key is not None and edit.version:
            return Edit(annotation=edit.key, version=edit.version, **fields)
        if edit.key is not None or not edit.recipe or not edit.label:
            raise InputError("an edit needs a key and a version, or for a new object a label and a recipe")
        return Edit(photo=key, version=edits.version, **fields)

    def save(self, key: int, edits: schemas.Edits) -> schemas.Saved:
        """Make all of the edits or none. They are on disk when this returns."""
        stored = self.job.photo(key)
        if repeated := [action for action in self.job.history(key) if action.id == edits.action]:
            keys = repeated[0].annotations
        else:
            known = {None, *(each.key for each in stored.annotations)}
            if stored.version != edits.version or any(edit.key not in known for edit in edits.edits):
                raise Conflict(f"{stored.name} or its objects have changed since they were opened")
            budget = Budget()
            changes = [self._edit(key, edits, edit, budget) for edit in edits.edits]
            keys = list(self.job.apply(changes, edits.action).versions)
        return schemas.Saved(**dict(self.photo(key)), keys=keys)

    def approve(self, objects: list[schemas.ObjectVersion]) -> schemas.Approved:
        """One action for each photo, so that undoing it on that photo leaves the others approved."""
        by_photo: dict[int, list[Edit]] = defaultdict(list)
        for each in objects:
            by_photo[each.photo].append(Edit(annotation=each.key, version=each.version, approved=True))
        result = schemas.Approved(actions=[], conflicts=0)
        for edits in by_photo.values():
            try:
                result.actions.append(self.job.apply(edits).action)
            except Conflict:
                result.conflicts += len(edits)
        return result

    def place(self, step: schemas.Step) -> schemas.Place:
        filters = step.model_dump(include=set(schemas.Filters.model_fields), exclude_none=True)
        total = self.job.photos(limit=1, **filters).total
        now = None if step.key is None else self.job.offset_of(step.key, **filters)
        offset = ((now or 0) if step.offset is None else step.offset) + step.by
        if step.key is not None and not step.by and self.job.offset_of(step.key) is not None:
            return schemas.Place(key=step.key, offset=offset, total=max(total + (now is None), offset + 1))
        if step.key is not None and step.offset is not None:
            # Editing may have moved the photo, or filtered it out, so count among the others from where it was.
            among_others = offset - (step.by > 0)
            offset = among_others + (now is not None and among_others >= now)
        offset = max(0, min(offset, total - 1))
        rows = self.job.photos(offset=offset, limit=1, **filters).rows
        if not rows:
            raise InputError("no photo matches the filters" if self.job.counts()["photos"] else "there are no photos")
        return schemas.Place(key=rows[0].key, offset=offset, total=total)
