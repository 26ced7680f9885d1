import re
import shlex
import shutil
from pathlib import Path

import pytest

import figureground as fg

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    return re.findall(r"```(python|sh)\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for name in ("photo.jpg", "photos/photo.jpg"):
        shutil.copy(fg.sample(), name)
    Path("boxes.csv").write_text("image,x0,y0,x1,y1,label\nphoto.jpg,165,10,418,312,cup\n")
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
        for command, *arguments in map(shlex.split, code.splitlines()) if language == "sh" else []:
            done = run(*arguments)
            assert (command, done.returncode) == ("figureground", 0), done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)"#]+)#?([^)"]*)', page.read_text()):
        assert (page.parent / path).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / path).read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
