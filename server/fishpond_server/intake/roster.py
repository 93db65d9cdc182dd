"""A course's list of students, as a spreadsheet or a course site saves it."""

import csv
import io
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain

from ..system.text import decode_text

MAX_BYTES, MAX_ROWS, MAX_COLUMNS = 16 * 2**20, 20_000, 1000
_SEPARATORS = ",;\t|"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Rows that a header is looked for in.
TOP = 20

Row = list[str]


class Roster(NamedTuple):
    columns: Row
    #: One for each student, with a cell for each column.
    rows: list[Row]


def read_rows(path: Path) -> list[Row]:
    """Every row that has something in it, up to its last cell that has. Raises UserError."""
    where = f"the roster {plain(str(path))}"
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"can't read {where}: {error.strerror}.") from None
    if data.startswith(_WORKBOOKS):
        raise UserError(f"{where} is a workbook or an archive. Save it as CSV.")
    if len(data) > MAX_BYTES:
        raise UserError(f"{where} is over {MAX_BYTES >> 20} MiB, too long to be a list of students.")
    text = decode_text(data).rstrip("\0")
    if "\0" in text or text.lstrip().lower().startswith(("<html", "<!doctype", "<?xml", "<table", "%pdf")):
        raise UserError(f"{where} is not CSV. Open it in a spreadsheet, and save it as CSV.")
    told = re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE)
    text = text[told.end() :] if told else text
    separator = told[1] if told else max(_SEPARATORS, key=lambda each: _regularity(text[:100_000], each))
    rows = []
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(_holds_rows(cell, separator) for cell in cells):
                raise csv.Error("a quote is not closed")
            if row := _tidied(cells):
                rows.append(row)
            if len(rows) > MAX_ROWS or len(row) > MAX_COLUMNS:
                raise UserError(f"{where} has over {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns.")
    except csv.Error as error:
        raise UserError(f"{where} is not valid CSV, by line {reader.line_num}: {error}.") from None
    if not rows:
        raise UserError(f"{where} is empty.")
    return rows


def header_of(rows: list[Row], first_student: int) -> int | None:
    """The header's position, given that of the first row that is certainly a student's."""
    above = rows[: min(TOP, first_student)]
    # A title has fewer cells, and may have gaps. A header lacks one title at most, as a rule.
    width = max(map(len, above), default=0)
    wide = [at for at, row in enumerate(above) if len(row) == width]
    most = max((_filled(above[at]) for at in wide), default=0)
    at = next((at for at in wide if _filled(above[at]) > 0.6 * most), None)
    if at is None or 2 * width <= len(rows[first_student]):
        return None
    is_data = any(re.fullmatch(r"\S+@\S+\.\w+|\d{5,}", cell) for cell in above[at])
    return None if is_data else at


def as_roster(header: Row, students: list[Row]) -> Roster:
    """Without the columns that are empty throughout."""
    used = sorted({n for row in (header, *students) for n, cell in enumerate(row) if cell})
    titles = [cell_of(header, n) or f"column {n + 1}" for n in used]
    return Roster(titles, [[cell_of(row, n) for n in used] for row in students])


def cell_of(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _tidied(cells: Row) -> Row:
    # Some sites write ="007", so that a spreadsheet keeps the zeros.
    row = [re.sub(r'^="(.*)"$', r"\1", " ".join(cell.split())) for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


def _holds_rows(cell: str, separator: str) -> bool:
    """Whether a cell is really the rest of the file, after a quote that was left open."""
    lines = cell.splitlines()[1:]
    return bool(lines) and cell.endswith("\n") and all(separator in line for line in lines if line)


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """How many rows have one same number of cells, and that number. "Last, First" does not fit the header."""
    try:
        rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if len(row) > 1)
    except csv.Error:
        return 0, 0
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
