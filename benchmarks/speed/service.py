"""The editor's delays, and the service under load."""

import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import psutil

import figureground as fg
from benchmarks.report import print_table, run, timed
from figureground import images
from figureground.core.resampling import resize
from tests.browser import Editor, chromium
from tests.processes import serving

BOXES = {"the cup": (165, 10, 418, 312), "nearly all": (60, 8, 520, 396)}  # On the sample photo.
POINTS = (290, 130), (130, 240), (380, 285)  # On its cup, saucer and spoon.
CLIENTS = 8
WARM_UP_SECONDS = 4
# From the pointer's last event to the frame after the one that draws what it asked for.
STOPWATCH = """async () => {
    const store = await import("/page/store.js");
    const { allFine, status } = await import("/page/selectors.js");
    const [stage, scene] = ["stage", "scene"].map((id) => document.getElementById(id));
    const since = {};
    window.delays = { draft: [], fine: [], hover: [] };
    const stop = (name) => {
        const start = since[name];
        delete since[name];
        if (start) setTimeout(() => delays[name].push(performance.now() - start));
    };
    addEventListener("pointerup", (event) => (since.draft = since.fine = event.timeStamp), true);
    addEventListener("pointermove", (event) => (since.hover = window.hovering && event.timeStamp), true);
    scene.addEventListener("drawn", () => {
        if (status(store.state) !== "cutting") stop("draft");
        if (allFine(store.state) && scene.ariaBusy === "false") stop("fine");
    });
    stage.addEventListener("drawn", () => stage.dataset.preview === "true" && stop("hover"));
}"""


def _delays(editor: Editor, scale: float, box: tuple[int, ...], count: int) -> dict[str, list[float]]:
    """The mouse jumps to the box's far corner and lets go at once, so the preview of a drag has no head start."""
    page = editor.page
    page.evaluate("Object.values(delays).forEach((list) => (list.length = 0))")
    for turn in range(count):
        editor.drag(*((value + turn) * scale for value in box))
        page.wait_for_selector("#hypotheses button")
        editor.press("Delete")
        page.evaluate("hovering = true")
        page.mouse.move(*editor.at(*((value + turn) * scale for value in POINTS[turn % len(POINTS)])))
        page.wait_for_selector("#stage[data-preview=true]")
        page.evaluate("hovering = false")
        page.mouse.move(0, 0)
        page.evaluate("import('/page/store.js').then(({ dispatch }) => dispatch('setTool', 'box'))")  # Forgets it.
    return page.evaluate("delays")


def page(count: int = 4) -> None:
    """How long the editor takes to show a mask, on the sample photo and on an enlargement to 18 megapixels."""
    photo, rows = fg.open(fg.sample()), []
    with serving() as (address, _), chromium() as browser:
        time.sleep(WARM_UP_SECONDS)
        editor = Editor(browser.new_page())
        editor.page.goto(address)
        editor.page.evaluate(STOPWATCH)
        for width, height in ((600, 400), (5184, 3456)):
            editor.upload(f"{width}.jpg", images.encode(resize(photo.rgb, (height, width)), "JPEG"))
            for name, box in BOXES.items():
                delays = _delays(editor, width / photo.width, box, count).values()
                rows.append([f"{width} x {height}, {name}", *(f"{np.median(d):.0f} ({max(d):.0f})" for d in delays)])
    print_table(["median (worst) ms", "release to draft", "release to the real cut", "hover to preview"], rows)


def folder(count: int = 100_000) -> None:
    """The routes that the grid and the arrows use, on a folder of so many small photos."""
    data = images.encode(resize(fg.open(fg.sample()).rgb, (40, 60)), "JPEG")
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(count):
            Path(scratch, f"img{number}.jpg").write_bytes(data)
        start = time.perf_counter()
        with serving(scratch) as (address, _), httpx.Client(base_url=address, timeout=300) as http:
            root = f"/api/datasets/{http.get('/api/source').json()['id']}"
            rows = [["starting the service, the first time", f"{1000 * (time.perf_counter() - start):.0f}"]]
            time.sleep(WARM_UP_SECONDS)
            key = http.get(f"{root}/place?offset={count // 2}").json()["key"]
            version = http.get(f"{root}/photos/{key}").json()["version"]

            def add(turn: int) -> httpx.Response:
                edits = [{"label": "cup", "recipe": {"box": [16, 1, 42, 31]}}]
                return http.post(
                    f"{root}/photos/{key}/edits", json={"action": str(turn), "version": version, "edits": edits}
                )

            requests: dict[str, Callable[[int], httpx.Response]] = {
                "the last page": lambda _: http.get(f"{root}/photos?limit=48&offset={max(0, count - 48)}"),
                "a search": lambda turn: http.get(f"{root}/photos?limit=48&search=img9{turn}"),
                "least sure first": lambda _: http.get(f"{root}/photos?limit=48&order=confidence"),
                "finding the next photo": lambda _: http.get(f"{root}/place?key={key}&offset={count // 2}&by=1"),
                "opening a photo": lambda _: http.get(f"{root}/photos/{key}"),
                "saving an object": add,
            }
            for name, request in requests.items():
                times = [timed(lambda: request(turn).raise_for_status())[1] for turn in range(5)]  # noqa: B023
                rows.append([name, f"{np.median(times):.0f}"])
    print_table([f"{count:,} photos", "median ms"], rows)


def load(count: int = 400) -> None:
    """A tenth of the requests send a photo to /api/cut; the rest upload photos and cut them, each with a new box."""
    rgb, (x0, y0, x1, y1) = fg.open(fg.sample()).rgb, BOXES["the cup"]

    def client(number: int) -> list[int]:
        statuses, photo = [], ""
        with httpx.Client(base_url=address, timeout=120) as http:
            for turn in range(count // CLIENTS):
                if turn % 10 == 0:
                    files = {"image": images.encode(np.roll(rgb, (number, turn // 10), (0, 1)), "JPEG")}
                    photo = (response := http.post("/api/photos", files=files)).json()["id"]
                elif turn % 10 == 1:
                    response = http.post("/api/cut", files=files, data={"box": f"{x0},{y0},{x1},{y1}"})
                else:
                    response = http.post(f"/api/photos/{photo}/cut", json={"box": [x0 - turn % 10, y0, x1, y1]})
                statuses.append(response.status_code)
        return statuses

    memory, health = [], []
    with serving() as (address, server), ThreadPoolExecutor(CLIENTS) as pool, httpx.Client() as http:
        time.sleep(WARM_UP_SECONDS)
        clients, start = [pool.submit(client, number) for number in range(CLIENTS)], time.perf_counter()
        while not all(each.done() for each in clients):
            health.append(timed(lambda: http.get(f"{address}/health").raise_for_status())[1])
            memory.append(psutil.Process(server.pid).memory_info().rss >> 20)
            time.sleep(0.25)
        seconds, statuses = time.perf_counter() - start, [status for each in clients for status in each.result()]
    figures = (
        len(statuses),
        f"{seconds:.0f}",
        sum(status != 200 for status in statuses),
        f"{max(health):.0f}",
        max(memory),
    )
    print_table(["requests", "seconds", "errors", "worst /health ms", "peak MB"], [figures])


if __name__ == "__main__":
    run(__doc__, page, folder, load)
