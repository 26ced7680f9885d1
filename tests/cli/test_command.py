import json
import subprocess
import sys

import numpy as np
import pytest

from figureground.core.metrics import iou
from tests.pictures import TWO_BOXES, decoded, disc, encoded, ring_beside_disc, two_discs

IMAGE, MASK = disc()
BOX = "--box=45,15,135,105"


@pytest.fixture(autouse=True)
def photo(tmp_path):
    (tmp_path / "a.png").write_bytes(encoded(IMAGE))


def loaded_by(code):
    script = f"import sys, contextlib\nwith contextlib.suppress(SystemExit):\n {code}\nprint(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


def test_import_and_help_load_no_numerical_library():
    modules = loaded_by("from figureground.cli import main; sys.argv[1:] = ['cut', '--help']; main()")
    assert "click" in modules and not modules & {"numpy", "cv2", "PIL", "onnxruntime", "numba"}


def test_the_default_cut_loads_no_slow_library():
    modules = loaded_by("import figureground as fg; fg.cut(fg.sample(), (70, 10, 490, 395)).to_bytes()")
    assert "onnxruntime" in modules and not modules & {"numba", "scipy", "sklearn"}


def test_the_network_that_the_command_loads_early_is_the_one_that_it_runs():
    code = "from figureground.cli.startup import preload_method; import figureground as fg; preload_method(None)\n"
    code += "from figureground.models import runtime; fg.cut(fg.sample(), (70, 10, 490, 395))\n"
    code += "print(*sorted(file for file, *_ in runtime._sessions))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["refiner.onnx", "segmentation.onnx"], "")


def test_onnx_runtime_is_told_not_to_report_usage():
    code = "import os, sys; os.environ.pop('ORT_DISABLE_TELEMETRY', 0); import figureground.models\n"
    code += "assert 'onnxruntime' not in sys.modules and os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_missing_extra_gives_the_install_line():
    code = (
        "import sys; sys.modules['fastapi'] = None; sys.argv[1:] = ['serve']; from figureground.cli import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 2 and 'pip install "figureground[serve]"' in done.stderr


def test_cut_writes_every_output(run, tmp_path):
    names = ["-o", "o.webp", "--mask", "m.png", "--overlay", "v.jpg", "--hypotheses", "h.png", "--explain", "e.png"]
    report = json.loads(run("cut", "a.png", BOX, *names, "--json").stdout)
    assert iou(mask := decoded(tmp_path / "m.png") > 0, MASK) > 0.97
    assert (report["area"], report["box"], report["output"]) == (mask.sum(), [45, 15, 135, 105], "o.webp")
    assert all(decoded(tmp_path / name).std() > 10 for name in names[1::2])


def test_hints_are_points_or_scribble_files(run, tmp_path):
    (tmp_path / "ring.png").write_bytes(encoded(ring_beside_disc()[0]))
    scribble = np.zeros((300, 500), np.uint8)
    scribble[145:155, 330:370] = 255
    (tmp_path / "s.png").write_bytes(encoded(scribble))
    run(
        "cut",
        "ring.png",
        "--box",
        "45,45,425,255",
        "--drop",
        "s.png",
        "--keep",
        "150,150",
        "--mask",
        "m.png",
        check=True,
    )
    mask = decoded(tmp_path / "m.png")
    assert mask[150, 150] and not mask[120:180, 320:380].any()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.png", "--box", "1,2,3"], "X0,Y0,X1,Y1"),
        (["a.png", "--box", "900,0,990,9"], "outside the 200 x 120 photo"),
        (["missing.png", BOX], "No such file"),
        (["a.png", BOX, "-o", "./a.png"], "is an input"),
        (["a.png", BOX, "-o", "x.png", "--mask", "x.png"], "both named"),
        (["a.png", BOX, "-o", "x.png", "--mask", "m.gif"], "must end in"),
        (["a.png", BOX, "-o", "a.png/x.png"], "a.png"),
        (["a.png", BOX, "--pick", "40"], "cannot pick 40"),
        (["a.png", BOX, BOX, "-o", "x.png"], "must name a folder"),
        (["a.png", "--method", "magic"], "magic"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(run, tmp_path, arguments, cause):
    done = run("cut", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


def test_a_batch_goes_on_past_a_bad_file_and_never_shares_a_name(run, tmp_path):
    (tmp_path / "A.jpg").write_bytes(encoded(IMAGE, "JPEG"))
    (tmp_path / "bad.png").write_text("no picture")
    done = run("cut", ".", BOX, "-o", "out")
    assert done.returncode == 1 and "bad.png is not a" in done.stderr
    assert len({path.name.lower() for path in (tmp_path / "out").iterdir()}) == 2


def test_a_csv_gives_each_photo_its_boxes(run, tmp_path):
    (tmp_path / "boxes.csv").write_text("\ufeffImage;X0;Y0;X1;Y1\r\na.png;45;15;135,0;105\r\n\r\na.png;0;0;30;30\r\n")
    reports = json.loads(run("cut", "a.png", "--boxes", "boxes.csv", "-o", "out", "--json").stdout)
    assert [report["box"] for report in reports] == [[45, 15, 135, 105], [0, 0, 30, 30]]


def test_an_empty_result_is_reported(run, tmp_path):
    (tmp_path / "blank.png").write_bytes(encoded(np.zeros((50, 50), np.uint8)))
    done = run("cut", "blank.png")
    assert done.returncode == 0 and "nothing was found" in done.stderr
    assert not decoded(tmp_path / "blank-cutout.png").any()


def test_order_and_layers(run, tmp_path):
    for name, picture in zip(("two.png", "labels.png"), two_discs(), strict=True):
        (tmp_path / name).write_bytes(encoded(picture))
    assert json.loads(run("order", "two.png", "--regions", "labels.png", "--json", "--plot", "p.png").stdout)[
        "order"
    ] == [0, 1, 2]
    assert decoded(tmp_path / "p.png").std() > 10
    boxes = [f"--box={','.join(map(str, box))}" for box in TWO_BOXES[::-1]]
    assert (
        run("layers", "two.png", *boxes, "--name=blue", "--name=red", "-o", "s.ora").stdout
        == "back to front: red, blue\n"
    )
