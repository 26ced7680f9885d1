import pytest

from figureground.core.files import write_atomically
from figureground.core.text import safe_name


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("CON", "CON_"),
        ("nul.tar.gz", "nul_.tar.gz"),
        ("com1 .x", "com1_ .x"),
        ("console", "console"),
        ("../a:b", "_a_b"),
    ],
)
def test_safe_names_are_no_devices_and_no_paths(text, name):
    assert safe_name(text) == name


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    def parts():
        (tmp_path / "a").write_bytes(b"theirs")
        yield b"ours"

    with pytest.raises(FileExistsError):
        write_atomically(tmp_path / "a", parts(), overwrite=False)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"theirs"]
