"""Reads users' files as text or as tables, however they were saved, and writes tables for them."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from .hub.turns import tidy

MAX_FILE_BYTES = 200_000_000
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
SAMPLE_ROWS = 200
FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
Headings = Mapping[str, Sequence[str]]  # what we call each column, and the headings that it may have


def check_file(path: Path, max_bytes: int = MAX_FILE_BYTES) -> None:
    """Refuse a file that is missing or too large. Word and Excel files are archives, which count as unpacked."""
    if not path.is_file():
        raise ValueError(f"{path} is not a file.")
    size = path.stat().st_size
    if path.suffix.lower() in (".docx", ".xlsx") and size <= max_bytes:
        try:
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist()) // 10  # most of that is markup
        except zipfile.BadZipFile as error:
            raise ValueError(f"{path.name} is damaged, has a password, or is not a {path.suffix} file.") from error
    if size > max_bytes:
        raise ValueError(f"{path.name} is over the limit of {max_bytes / 1e6:g} MB.")


def read_text(path: Path) -> str:
    check_file(path)
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise ValueError(f"{path.name} is not text. Save it as UTF-8.")
    return io.StringIO(text, newline=None).read()


def read_table(path: Path) -> list[list[str]]:
    """The rows that are not blank, all of one width. A workbook gives the rows of all its sheets."""
    if path.suffix.lower() == ".xlsx":
        return filled([row for sheet in read_workbook(path).values() for row in sheet])
    return filled(read_delimited(path))


def read_columns(path: Path, needed: Headings, optional: Headings | None = None) -> list[dict[str, str]]:
    """The rows below the first one that names every needed column. A missing optional column is blank."""
    table = [[cell.strip() for cell in row] for row in read_table(path)]
    for start, row in enumerate(table, start=1):
        header = [cell.lower() for cell in row]
        places = {
            key: next((header.index(name) for name in names if name in header), None)
            for key, names in {**needed, **(optional or {})}.items()
        }
        if all(places[key] is not None for key in needed):
            # With one column, the other cells are what commas in the text split off.
            rows = table[start:] if any(header[1:]) else [[", ".join(filter(None, row))] for row in table[start:]]
            return [{key: "" if at is None else row[at] for key, at in places.items()} for row in rows]
    names = ", ".join(f"`{key}`" for key in needed)
    raise ValueError(f"{path.name} needs a first row that names the column{'s' * (len(needed) > 1)} {names}.")


def read_texts(path: Path, text_names: Sequence[str], optional: Headings) -> list[dict[str, str]]:
    """Rows with a `text`, from a table, or from a text file with one on each line."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        rows = read_columns(path, {"text": text_names}, optional)
    else:
        rows = [{"text": line, **dict.fromkeys(optional, "")} for line in read_text(path).splitlines()]
    return [{**row, "text": text} for row in rows if (text := tidy(row["text"]))]


def filled(rows: list[list[str]]) -> list[list[str]]:
    rows = [row for row in rows if any(cell.strip() for cell in row)]
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]


def read_workbook(path: Path) -> dict[str, list[list[str]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    check_file(path)
    try:
        workbook = CalamineWorkbook.from_path(str(path))
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in workbook.sheet_names
        }
    except CalamineError as error:
        raise ValueError(f"{path.name} is damaged, or is not an Excel workbook.") from error

    def text_of(cell: Any) -> str:
        return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)

    return {name: filled([list(map(text_of, row)) for row in sheet]) for name, sheet in sheets.items()}


def read_delimited(path: Path) -> list[list[str]]:
    text = read_text(path)
    lines = [line for line in text.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip() and line[:4] != "sep="]

    def regularity(delimiter: str) -> int:
        # Speech is full of commas, which misleads csv.Sniffer. The true separator gives the most rows of one width.
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=delimiter) if len(row) > 1)
        return max(widths.values(), default=0)

    try:
        delimiter = max(
            "\t;|,", key=lambda candidate: (regularity(candidate), candidate == "," and not regularity(","))
        )
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = [row for row in reader if not (row and row[0].startswith("sep=") and not any(row[1:]))]
    except csv.Error as error:
        raise ValueError(f"{path.name} is not a readable table: {error}.") from error
    broken = next((number for number, row in enumerate(rows, start=1) if "\n" in "".join(row)), None)
    if broken and text.count('"') % 2:
        raise ValueError(f"Row {broken} of {path.name} opens a quotation mark that is never closed.")
    return rows


def spreadsheet_bytes(rows: Iterable[Sequence[Any]]) -> bytes:
    """CSV that Excel opens as UTF-8, and in which a cell that looks like a formula stays text."""
    text = io.StringIO()
    csv.writer(text).writerows([f"'{cell}" if FORMULA.match(str(cell)) else cell for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")
