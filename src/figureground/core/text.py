"""Keeping users' text as text."""

import re

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def xml_safe(text: str) -> str:
    """Replace the characters that XML cannot hold, even escaped."""
    return _NOT_XML.sub("\ufffd", text)


def one_line(text: str) -> str:
    """Spell out line breaks and terminal control codes."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def csv_safe(text: str) -> str:
    """Stop a spreadsheet from reading a cell as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def unique_name(stem: str, taken: set[str]) -> str:
    """`stem`, or it with a number, so that it differs from all that are `taken` even where case is ignored."""
    name, number = stem, len(taken)
    while name.casefold() in taken:
        number += 1
        name = f"{stem}-{number}"
    taken.add(name.casefold())
    return name
