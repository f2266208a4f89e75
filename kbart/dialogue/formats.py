"""One reader for each kind of transcript file."""

import html
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..files import filled, read_table, read_text, read_workbook
from .lines import Line, Lines
from .tables import find_header, lines_of_table
from .typed import TITLE_WORDS, read_typed

Columns = Mapping[str, str]
TURN_LISTS = ("dialogue", "turns", "messages", "utterances", "transcript", "conversation", "segments")


def read_plain(path: Path, columns: Columns) -> Lines:
    text = read_text(path)
    if re.match(r"\s*1\s+\d\d:\d\d:\d\d,\d{3} -->", text):
        return read_srt(path, columns)
    return read_vtt(path, columns) if text.lstrip().startswith("WEBVTT") else read_typed(text.split("\n"))


def read_spreadsheet(path: Path, columns: Columns) -> Lines:
    return lines_of_table(read_table(path), columns)


def read_sheets(path: Path, columns: Columns) -> Lines:
    """Each sheet that has a transcript's header is a conversation. Others, such as a key to the codes, are skipped."""
    sheets = read_workbook(path)
    headed = [name for name, rows in sheets.items() if find_header(rows, columns)]
    if not headed:
        return lines_of_table(filled([row for rows in sheets.values() for row in rows]), columns)
    result = Lines(skipped=[f"the sheet {name}" for name in sheets if name not in headed and sheets[name]])
    for name in headed:
        lines = lines_of_table(sheets[name], columns)
        result.skipped += lines.skipped
        prefix = name if len(headed) > 1 else ""
        result.spoken += [replace(line, conversation=f"{prefix} {line.conversation}".strip()) for line in lines.spoken]
    return result


def subtitle_text(path: Path) -> str:
    """The text with one blank line before each cue and none within, which is all that the parsers accept."""
    text = "\n".join(line.strip() for line in read_text(path).split("\n") if line.strip())
    return re.sub(r"\n((?:(?=[\w/-]{0,99}\d)[\w/-]{1,100}\n)?[\d:.,]+ *-->|NOTE\b|STYLE\b)", r"\n\n\1", text)


def read_vtt(path: Path, columns: Columns) -> Lines:
    import webvtt

    text = subtitle_text(path)
    try:
        cues = webvtt.from_string(text).captions
    except (webvtt.errors.MalformedFileError, webvtt.errors.MalformedCaptionError) as error:
        raise ValueError("It is not a WebVTT file, which starts with the line WEBVTT.") from error
    if len(cues) < len(re.findall(r"^.{0,20}\d *--> *\d.*\n.", text, re.MULTILINE)):
        raise ValueError("Some of its cues have times that are not like 00:01:02.000 --> 00:01:05.000.")

    def plain(markup: str) -> str:
        return html.unescape(re.sub(r"</?(?:[vcibu]|lang|ruby|rt)\b[^<>]*>|<[\d:.]+>", "", markup))

    before, *voiced = re.split(r"<v(?:\.[\w.-]+)?[ \t]+([^<>]+)>", "\n".join(cue.raw_text for cue in cues))
    if not voiced:
        return read_typed(plain(before).split("\n"))
    spoken = [Line(html.unescape(name), [plain(said)]) for name, said in zip(voiced[::2], voiced[1::2], strict=True)]
    return Lines(spoken, plain(before).splitlines())


def read_srt(path: Path, columns: Columns) -> Lines:
    import srt

    try:
        cues = list(srt.parse(subtitle_text(path)))
    except srt.SRTParseError as error:
        raise ValueError("It is not an SRT file, or one of its cues is damaged.") from error
    return read_typed(
        [line for cue in cues for line in re.sub(r"</?(?:[ibu]|font)\b[^<>]*>", "", cue.content).split("\n")]
    )


def read_word(path: Path, columns: Columns) -> Lines:
    import docx
    from docx.table import Table

    try:
        blocks = list(docx.Document(str(path)).iter_inner_content())
    except Exception as error:  # python-docx passes on whatever its zip and XML parsers raise
        raise ValueError("It is damaged, or is not a Word document.") from error

    def text_of(paragraph: Any) -> str:
        # `paragraph.text` would leave out tracked insertions.
        return "".join(run.text for run in paragraph._p.xpath(".//w:r[not(ancestor::w:moveFrom)]"))

    def rows_of(table: Table) -> list[list[str]]:
        rows = [["\n".join(map(text_of, cell.paragraphs)) for cell in row.cells] for row in table.rows]
        return [row + [""] * (len(table.columns) - len(row)) for row in rows if "".join(row).strip()]

    paragraphs = [line for block in blocks if not isinstance(block, Table) for line in text_of(block).split("\n")]
    tables = [rows for block in blocks if isinstance(block, Table) and (rows := rows_of(block))]
    if (
        sum(len(cell) for rows in tables for row in rows for cell in row) <= sum(map(len, paragraphs))
        and (typed := read_typed(paragraphs)).spoken
    ):
        return Lines(typed.spoken, [" ".join(row) for rows in tables for row in rows] + typed.skipped)
    # A table of details, such as the date and the names, may stand above the transcript's.
    if (
        len(tables) > 1
        and any(TITLE_WORDS.match(row[0].lower()) for row in tables[0])
        and not find_header(tables[0], columns)
    ):
        paragraphs += map(" ".join, tables.pop(0))
    width = max((len(row) for rows in tables for row in rows), default=0)
    lines = lines_of_table([row + [""] * (width - len(row)) for rows in tables for row in rows], columns)
    return Lines(lines.spoken, [line for line in paragraphs if line.strip()] + lines.skipped)


def read_json(path: Path, columns: Columns) -> Lines:
    text, decoder, items, at = read_text(path), json.JSONDecoder(), [], 0
    try:
        # One value, or one on each line.
        while match := re.compile(r"\S").search(text, at):
            value, at = decoder.raw_decode(text, match.start())
            items.append(value)
    except json.JSONDecodeError as error:
        raise ValueError(f"Line {error.lineno} is not valid JSON: {error.msg}.") from error
    except RecursionError as error:
        raise ValueError("Its JSON is nested too deeply.") from error
    if len(items) == 1 and isinstance(items[0], list):
        items = items[0]
    records = []
    for number, item in enumerate(items, start=1):
        inner = [item[key] for key in item if key.lower() in TURN_LISTS] if isinstance(item, dict) else [item]
        turns = next((value for value in inner if isinstance(value, list)), None)
        for turn in [item] if turns is None else turns:
            if not isinstance(turn, dict):
                raise ValueError(f'Item {number} is not a turn like {{"speaker": "client", "text": "…"}}.')
            if turns is not None and len(items) > 1:
                turn = {"conversation": number, **turn}
            records.append({key.lower().strip(): cell_of(value) for key, value in turn.items()})
    header = list(dict.fromkeys(key for record in records for key in record))[:100]
    spoken = [record for record in records if record.get("role", "").lower() != "system"]
    lines = (
        lines_of_table([header, *([record.get(key, "") for key in header] for record in spoken)], columns)
        if header
        else Lines()
    )
    return Lines(lines.spoken, lines.skipped + ["a system message"] * (len(records) - len(spoken)))


def cell_of(value: Any) -> str:
    if isinstance(value, list):  # a chat message's parts
        return " ".join(str(part.get("text", "") if isinstance(part, dict) else part) for part in value)
    return "" if value is None else str(value)


READERS: dict[str, Callable[[Path, Columns], Lines]] = {
    ".txt": read_plain,
    ".md": read_plain,
    ".vtt": read_vtt,
    ".srt": read_srt,
    ".docx": read_word,
    ".csv": read_spreadsheet,
    ".tsv": read_spreadsheet,
    ".xlsx": read_sheets,
    ".json": read_json,
    ".jsonl": read_json,
}
