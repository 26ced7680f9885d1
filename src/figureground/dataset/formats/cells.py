"""Delimited text as spreadsheets and people write it: any usual separator, a title on top, a decimal comma."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import islice, product

from figureground.core.errors import InputError

TITLE_LINES = 20  # How far down the header may be.


def key_of(heading: str) -> str:
    """A heading without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", heading).lower()


def find_header(text: str, is_header: Callable[[list[str]], bool]) -> tuple[int, str] | None:
    """The number of lines above the one whose keys are a header, and the separator that makes it one."""
    for (above, line), separator in product(enumerate(islice(io.StringIO(text), TITLE_LINES)), ",;\t|"):
        if is_header([key_of(heading) for heading in line.split(separator)]):
            return above, separator
    return None


def rows_of(text: str, separator: str, above: int = 0) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells of each row that is not blank, past the lines `above`."""
    rows = csv.reader(islice(io.StringIO(text), above, None), delimiter=separator, skipinitialspace=True)
    for row in rows:
        if any(cells := [cell.strip() for cell in row]):
            yield above + rows.line_num, cells


def plain_number(cell: str, separator: str) -> str:
    """A number as `float` reads it."""
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) or (separator == ";" and re.fullmatch(r"-?[1-9]\d?\.\d{3}", cell)):
        raise InputError(f"{cell} may have a decimal mark or a thousands mark; write numbers as 1234.5")
    # With both marks in a number, the last is the decimal one.
    thousands = "" if "," not in cell or "." not in cell else min(",.", key=cell.rindex)
    return "".join(cell.replace(thousands, "").replace(",", ".").split())
