"""Runs, kills, edits and changes to photos and annotations in any order, beside a model of what must be there."""

import shutil
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

import figureground as fg
from figureground.core.geometry import Box
from figureground.dataset import Conflict, Edit, Job, storage
from figureground.dataset.store import search
from tests.dataset.samples import RedSegmenter, block, published
from tests.pictures import RED, encoded, painted

FRAME, NAMES, BOXES = Box(0, 0, 48, 24), ["a.png", "b.png", "c.png"], [(0, 0, 16, 24), (16, 0, 32, 24), (32, 0, 48, 24)]
names, boxes, labels = st.sampled_from(NAMES), st.sampled_from(BOXES), st.sampled_from(["cat", "dog"])


def truth(name, picture):
    """A red band, which differs for each picture of each photo."""
    return block(0, 2 + NAMES.index(name), 48, 10 + 4 * picture).on(FRAME)


class Killed(BaseException):
    """Passes every handler, as a kill does."""


@contextmanager
def killed_after(steps):
    """End the block at some write: before a transaction commits, or before a file is written or removed."""
    left = iter(range(steps))

    def mortal(function):
        def call(*arguments, **options):
            if next(left, None) is None:
                raise Killed
            return function(*arguments, **options)

        return call

    with (
        patch.object(search, "update_index", mortal(search.update_index)),
        patch.multiple(storage, write=mortal(storage.write), remove=mortal(storage.remove)),
        suppress(Killed),
    ):
        yield


class Labelling(RuleBasedStateMachine):
    """`edits` holds [photo, picture, box, fields, action, undone], where a box of None marks an added object."""

    @initialize()
    def start(self):
        self.root = Path(tempfile.mkdtemp())
        self.rows, self.pictures, self.away = (
            {(name, BOXES[0]): "cat" for name in NAMES},
            dict.fromkeys(NAMES, 0),
            set(),
        )
        self.edits, self.finished, self.by_hand = [], set(), set()
        for name in NAMES:
            self.replace_photo(name, 0)
        self.finished = {(name, 0, box) for name, box in self.rows}
        self.label(to="yolo")  # From now on the job keeps both formats up to date.
        self.run()
        for name, kind in zip(NAMES, ("instance", "label", "deleted"), strict=True):
            self.edit(name, BOXES[0], kind, steps=9)
        self.edit(NAMES[2], None, "instance", steps=9)

    def teardown(self):
        if hasattr(self, "root"):
            self.run()
            shutil.rmtree(self.root)

    def label(self, to="coco"):
        rows = [f"{name},{','.join(map(str, box))},{label}" for (name, box), label in self.rows.items()]
        (self.root / "boxes.csv").write_text(
            "\n".join(["image,x0,y0,x1,y1,label", *rows, *(f"{n},,,," for n in NAMES)])
        )
        return fg.label(self.root / "boxes.csv", self.root / "out", to=to, workers=1)

    @rule(name=names, picture=st.integers(0, 1))
    def replace_photo(self, name, picture):
        (self.root / name).write_bytes(encoded(painted((truth(name, picture), RED))))
        self.pictures[name], self.settled = picture, False
        self.away.discard(name)

    @precondition(lambda self: self.settled)
    @rule(name=names)
    def take_photo_away(self, name):
        (self.root / name).unlink(missing_ok=True)
        self.away.add(name)

    @rule(name=names, box=boxes, label=st.none() | labels)
    def change_annotations(self, name, box, label):
        self.rows.pop((name, box), None)
        self.rows, self.settled = ({(name, box): label} if label else {}) | self.rows, False

    @rule()
    def move_project(self):
        before, self.root = self.root, Path(tempfile.mkdtemp())
        shutil.copytree(before, self.root, dirs_exist_ok=True, copy_function=shutil.copy)
        shutil.rmtree(before)

    @rule()
    def edit_output_by_hand(self):
        path = self.root / "out/annotations.json"
        if path.exists() and path.read_text() not in self.by_hand:
            path.write_text(text := path.read_text() + " " * (1 + len(self.by_hand)))
            self.by_hand.add(text)

    @rule(steps=st.integers(0, 24))
    def run_and_kill(self, steps):
        with killed_after(steps):
            self.label()

    @rule()
    def run(self):
        RedSegmenter.calls = 0
        summary = self.label()
        cut = {(name, self.pictures[name], box) for name, box in self.rows if name not in self.away}
        assert RedSegmenter.calls <= len(cut - self.finished), "a finished mask was cut again"
        assert {name for name, _ in summary.failures} == self.away
        self.finished, self.settled = self.finished | cut, True
        self.check()

    @precondition(lambda self: self.settled)
    @rule(
        name=names,
        box=st.none() | boxes,
        kind=st.sampled_from(["instance", "label", "deleted"]),
        steps=st.integers(1, 9),
    )
    def edit(self, name, box, kind, steps):
        job, number = Job.open(self.root / "out"), len(self.edits)
        photo = job.photo(job.photos(search=name).rows[0].key, deleted=True)
        values = {"instance": block(number, 0, number + 3, 24), "label": f"label {number}", "deleted": True}
        if box is None:
            fields = {key: values[key] for key in ("instance", "label")}
            edit = Edit(photo=photo.key, version=photo.version, **fields)
        elif target := next((each for each in photo.annotations if each.box == box and each.instance), None):
            fields = {kind: values[kind]}
            edit = Edit(annotation=target.key, version=target.version, **fields)
        else:
            return
        with killed_after(steps):
            saved = job.apply([edit])
            self.edits.append([name, self.pictures[name], box, fields, saved.action, False])
        if box and len(self.edits) > number:
            with pytest.raises(Conflict):
                job.apply([edit])

    @precondition(lambda self: self.edits)
    @rule(place=st.integers(0, 9))
    def undo_or_redo(self, place):
        edit, job = self.edits[place % len(self.edits)], Job.open(self.root / "out")
        (job.redo if edit[-1] else job.undo)(edit[-2])
        edit[-1] = not edit[-1]

    @precondition(lambda self: self.settled)
    @rule()
    def publish(self):
        Job.open(self.root / "out").publish()
        self.check()

    def expected(self):
        objects = {}
        for (name, box), label in self.rows.items():
            is_cut = (name, self.pictures[name], box) in self.finished
            objects[name, box] = {
                "label": label,
                "mask": truth(name, self.pictures[name]) & block(*box).on(FRAME) & is_cut,
            }
        for name, picture, box, fields, action, undone in self.edits:
            if picture == self.pictures[name] and not undone and (box is None or (name, box) in objects):
                own = objects.setdefault((name, box or action), {})
                own |= fields | ({"mask": fields["instance"].on(FRAME)} if "instance" in fields else {})
        return [(name, own["label"], own["mask"]) for (name, _), own in objects.items() if not own.get("deleted")]

    def check(self):
        def comparable(objects):
            return sorted((name, label, np.packbits(mask).tobytes()) for name, label, mask, *_ in objects)

        assert comparable(found := published(self.root / "out")) == comparable(self.expected())
        assert len({record["id"] for *_, record in found}) == len(found)
        assert {path.read_text() for path in (self.root / "out").rglob("*.edited-*")} == self.by_hand
        for name in set(NAMES) - self.away:
            [labels], [copy] = (list(self.root.glob(f"out/{kind}/*/{name[0]}*")) for kind in ("labels", "images"))
            assert len(labels.read_text().splitlines()) == sum(mask.any() for each, _, mask, _ in found if each == name)
            assert copy.read_bytes() == (self.root / name).read_bytes()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_no_mask_and_no_edit_is_ever_lost(red):
    run_state_machine_as_test(Labelling, settings=settings(max_examples=15, stateful_step_count=30))
