"""Keeping users' text as text."""

import re
from collections.abc import Iterable

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f\ud800-\udfff<>:"/\\|?*]')
# Windows takes these for devices, whatever suffix follows.
_DEVICE = re.compile(r"^(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(?:COM|LPT)[0-9¹²³])(?= *(?:\.|$))", re.IGNORECASE)
MAX_NAME_BYTES = 200  # File systems allow 255, which leaves room for a suffix.


def xml_safe(text: str) -> str:
    """Replace the characters that XML cannot hold, even escaped."""
    return _NOT_XML.sub("\ufffd", text)


def one_line(text: str) -> str:
    """Spell out line breaks and terminal control codes."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def csv_safe(text: str) -> str:
    """Stop a spreadsheet from reading a cell as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def shortened(name: str) -> str:
    """As much of a file name as leaves room for additions."""
    return name.encode(errors="replace")[:MAX_NAME_BYTES].decode(errors="ignore")


def safe_name(text: str) -> str:
    """Text as one file name that every system allows, and that leads to no other folder."""
    return _DEVICE.sub(r"\1_", shortened(_NOT_IN_FILE_NAMES.sub("_", text).strip(". ")).rstrip(". ")) or "_"


def unique_name(stem: str, taken: set[str]) -> str:
    """`stem`, or it with a number, so that it differs from all that are `taken` even where case is ignored."""
    name, number = stem, len(taken)
    while name.casefold() in taken:
        number += 1
        name = f"{stem}-{number}"
    taken.add(name.casefold())
    return name


def natural_key(name: str) -> list[str | int]:
    """A sort key by which 2.jpg comes before 10.jpg."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name.casefold()))]


def in_frame_order(names: Iterable[str]) -> list[str]:
    """Files in natural order, where names may also be times: 0.25.jpg comes before 0.5.jpg."""
    stems = {name: name.rpartition(".")[0] for name in names}
    # A time has no spare zero, so take1.10.jpg is the tenth frame of a take.
    counted = any(re.search(r"[0-9]\.[0-9]+0(?![0-9])", stem) for stem in stems.values())
    if not counted:  # Fractions of one length compare as whole numbers.
        stems = {
            name: re.sub(r"(?<=[0-9]\.)[0-9]+", lambda digits: digits[0].ljust(20, "0"), stem)
            for name, stem in stems.items()
        }
    return sorted(stems, key=lambda name: (natural_key(stems[name]), name))
