"""Someone who never waits for the page, over a connection that delays and loses answers."""

import random

import numpy as np

from figureground.core.geometry import Box
from figureground.dataset import Job
from tests.browser import Service
from tests.server.samples import LEFT_BOX, RIGHT_BOX, SHAPE, labelled

UNRELIABLE = """
const send = fetch;
let count = 0;
window.fetch = async (...request) => {
    const [turn, response] = [++count, await send(...request)];
    await new Promise((done) => setTimeout(done, (turn * 37) % 90));
    if (turn % 23 === 22) throw new TypeError("lost");
    return response;
};"""


def test_after_a_burst_of_edits_the_screen_and_the_store_agree(visit, tmp_path):
    rng = random.Random(4)
    with Service(out := labelled(tmp_path, {"a.png": ["red", "blue"]})) as service:
        editor = visit(service)
        editor.opened("a.png")
        editor.page.evaluate(UNRELIABLE)
        keys, mouse = editor.page.keyboard, editor.page.mouse
        for _ in range(40):
            action = rng.choice([*"ppeekdvv..", "box", "Delete", "Control+z", "Control+z", "Control+y"])
            keys.press("b" if action == "box" else action)
            if action == "box":
                editor.draw(*(side + rng.randint(-9, 9) for side in rng.choice([LEFT_BOX, RIGHT_BOX])))
            elif action in "pekd":
                mouse.click(*editor.at(rng.randint(20, 220), rng.randint(20, 100)))
            editor.page.wait_for_timeout(rng.choice([0, 0, 150]))
        editor.settle()
        assert editor.state("state.doc.offer") is None
        editor.page.click("button[value=mask]")
        screen = editor.shown(0, 0, 240, 120)[..., 0] > 127
        objects = editor.state("state.doc.work.objects.map(({ key, approved }) => [key, approved])")
    job = Job.open(out)
    stored = job.photo(job.photos().rows[0].key).annotations
    assert dict(objects) == {each.key: each.state == "approved" for each in stored}
    masks = [each.instance.on(Box.of(SHAPE)) for each in stored]
    assert len(job.history(job.photos().rows[0].key)) > 3 and np.array_equal(screen, np.any(masks, axis=0))
