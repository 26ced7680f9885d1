"""The editor's delay in a browser, and the service under load. Run as `python -m benchmarks.speed.service`."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import psutil

from benchmarks.report import print_table, timed
from figureground.core.geometry import Box
from tests.browser import Editor, chromium
from tests.processes import serving
from training.data.sets import Example, examples

DRAGS, CLIENTS, REQUESTS = 20, 8, 2000
# The time from the release of the mouse to the first frame after the final box's mask has been drawn.
STOPWATCH = """() => {
    const canvas = document.getElementById("stage");
    let released;
    window.delays = [];
    addEventListener("pointerup", (event) => (released = event.timeStamp), true);
    canvas.addEventListener("drawn", () => {
        if (!released || document.body.dataset.status === "cutting") return;
        const since = released;
        released = null;
        setTimeout(() => delays.push(performance.now() - since));
    });
}"""


def delays(editor: Editor, rows: list[Example]) -> list[float]:
    """The mouse jumps to the box's far corner and lets go at once, so no live preview has a head start."""
    page = editor.page
    editor.upload(rows[0].image.name, rows[0].image.read_bytes())
    page.evaluate("delays.length = 0")
    for index in range(DRAGS):
        box = rows[index % len(rows)].box.grown(-(index // len(rows)), 0)
        start, end = editor.at(*box[:2]), editor.at(*box[2:])
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end)
        page.mouse.up()
        editor.settle()
        page.wait_for_selector("#hypotheses button")
        page.keyboard.press("Delete")
    return page.evaluate("delays")


def browser_delay(address: str) -> None:
    large = max({row.image: row for row in examples("eval/large")}.values(), key=lambda row: row.rgb().size)
    rows, columns = large.rgb().shape[:2]
    objects = [row for row in examples("eval/large") if row.image == large.image]
    most = Example(large.image, large.box.union(Box(100, 100, columns - 100, rows - 100)), large.labels, 0)
    cases = {
        "ordinary photo": examples("eval/grabcut")[:1],
        f"{columns} x {rows}, its objects": objects,
        f"{columns} x {rows}, nearly all of it": [most],
    }
    with chromium() as browser:
        page = browser.new_page()
        page.goto(address)
        page.evaluate(STOPWATCH)
        results = {name: delays(Editor(page), own) for name, own in cases.items()}
    print_table(
        ["release to mask", "median ms", "worst ms"],
        [[n, f"{np.median(d):.0f}", f"{max(d):.0f}"] for n, d in results.items()],
    )


def load(address: str, pid: int) -> None:
    """A tenth of the requests send a photo to /api/cut; the rest upload photos and cut them."""
    rows = examples("eval/coco")

    def client(number: int) -> list[int]:
        statuses, photo = [], ""
        with httpx.Client(base_url=address, timeout=120) as http:
            for turn in range(REQUESTS // CLIENTS):
                row = rows[(number * 67 + turn // 10) % len(rows)]
                files = {"image": row.image.read_bytes()}
                if turn % 10 == 0:
                    photo = (response := http.post("/api/photos", files=files)).json()["id"]
                elif turn % 10 == 1:
                    response = http.post("/api/cut", files=files, data={"box": ",".join(map(str, row.box))})
                else:
                    response = http.post(f"/api/photos/{photo}/cut", json={"box": row.box.grown(turn % 10, 0)})
                statuses.append(response.status_code)
        return statuses

    memory, health = [], []
    with ThreadPoolExecutor(CLIENTS) as pool, httpx.Client() as http:
        clients, start = [pool.submit(client, number) for number in range(CLIENTS)], time.perf_counter()
        while not all(each.done() for each in clients):
            health.append(timed(lambda: http.get(f"{address}/health").raise_for_status())[1])
            memory.append(psutil.Process(pid).memory_info().rss >> 20)
            time.sleep(0.25)
    statuses = [status for each in clients for status in each.result()]
    errors = sum(status != 200 for status in statuses)
    print(f"{len(statuses)} requests in {time.perf_counter() - start:.0f} s, {errors} errors")
    print(f"/health: median {np.median(health):.0f} ms, worst {max(health):.0f} ms")
    print("MB in each eighth of the run:", [int(part.max()) for part in np.array_split(memory, 8)])


if __name__ == "__main__":
    for part in (lambda address, _: browser_delay(address), lambda address, server: load(address, server.pid)):
        with serving() as served:
            time.sleep(3)  # The service warms up.
            part(*served)
