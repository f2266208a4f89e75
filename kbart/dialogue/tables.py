"""Reads transcripts that are tables: CSV, spreadsheets, tables in Word, and JSON records."""

import re
from collections.abc import Mapping, Sequence

from ..hub.turns import words_of
from .lines import Line, Lines
from .typed import TIME, read_typed

COLUMN_NAMES = {
    "speaker": "role|speaker role|speaker|speaker name|speaker label|speaker id|interlocutor|who|name|person|talker|"
    "participant|from|author|sender",
    "text": "text|utterance text|utterance|content|message|transcript|transcription|dialogue|dialog|speech|statement|"
    "said|what was said|words|quote|sentence|response|value|line",
    "code": "code|label|behaviour|behavior|behaviour code|behavior code|main therapist behaviour|miti|miti code|misc",
    "conversation": "session|session id|session number|conversation|conversation id|transcript id|dialogue id|file",
}
HEADER_WITHIN = 30
SPEECH = re.compile(r"\b(?:I|my|you|it)\b.* .* ")
Table = Sequence[Sequence[str]]


def column_key(cell: str) -> str:
    return " ".join(words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell)))


def find_columns(row: Sequence[str], below: Table, chosen: Mapping[str, str]) -> dict[str, int]:
    header, columns = [column_key(cell) for cell in row], {}
    numbers = {
        name for at, name in enumerate(header) if len(below) > 1 and all(one[at].strip().isdigit() for one in below)
    }
    for purpose, usual in COLUMN_NAMES.items():
        names = [name for name in usual.split("|") if purpose != "text" or name not in numbers]
        names = [column_key(chosen[purpose])] if purpose in chosen else names
        if name := next((name for name in names if name in header), None):
            if header.count(name) > 1:
                raise ValueError(f"Two columns are named {name!r}. Rename one.")
            columns[purpose] = header.index(name)
    return columns


def find_header(rows: Table, chosen: Mapping[str, str]) -> tuple[int, dict[str, int]] | None:
    """The number of the header's row, and the position of each column."""
    for number, row in enumerate(rows[:HEADER_WITHIN]):
        columns = find_columns(row, rows[number + 1 : number + HEADER_WITHIN], chosen)
        if {"speaker", "text", *chosen} <= set(columns):
            return number, columns
    return None


def guess_columns(rows: Table) -> dict[str, int]:
    """Without a header, only two columns can be told apart: short labels that repeat, then what was said."""
    cells = [[row[at].strip() for row in rows if row[at].strip()] for at in range(len(rows[0]))]
    used = [at for at, own in enumerate(cells) if not all(re.fullmatch(rf"\d+|{TIME}", cell) for cell in own)]
    if len(used) == 2 and len(set(map(column_key, cells[used[0]]))) <= 2 and max(map(len, cells[used[0]])) <= 40:
        return {"speaker": used[0], "text": used[1]}
    raise ValueError(
        "Found no header with a speaker column and a text column. Name them `speaker` and `text`, "
        "or give their names with --column speaker=NAME --column text=NAME."
    )


def lines_of_table(rows: Table, chosen: Mapping[str, str]) -> Lines:
    if not set(chosen) <= set(COLUMN_NAMES):
        raise ValueError(f"The columns that can be named are {', '.join(COLUMN_NAMES)}.")
    if found := find_header(rows, chosen):
        (number, columns), header = found, rows[found[0]]
    else:
        if chosen:
            raise ValueError(f"Found no header with a speaker, a text, and the columns {', '.join(chosen.values())}.")
        if all(not any(row[1:]) for row in rows):
            return read_typed([row[0] for row in rows])
        number, header, columns = -1, [], guess_columns(rows)
    result = Lines(skipped=[" ".join(row).strip() for row in rows[: max(0, number)]])
    named = max((at + 1 for at, cell in enumerate(header) if cell.strip()), default=len(rows[0]))
    for position, row in enumerate(rows[number + 1 :], start=number + 2):
        cells = {purpose: row[at].strip() for purpose, at in columns.items()}
        if spilled := [cell for cell in row[named:] if cell.strip()]:
            if columns["text"] != named - 1:
                raise ValueError(f"Row {position} has more cells than the header. Put quotation marks round its text.")
            cells["text"] = ", ".join([cells["text"], *spilled])
        if SPEECH.search(cells.get("code", "")) and cells["text"][-1:].isalnum():
            raise ValueError(f"Row {position} has speech in its code column. Put quotation marks round its text.")
        if not cells["text"] or list(row) == list(header):
            result.skipped += [] if list(row) == list(header) else [" ".join(row).strip()]
            continue
        if not cells["speaker"] and not result.spoken:
            raise ValueError(f"Row {position} has text but no speaker.")
        # An empty or merged cell carries on from the row above.
        above = result.spoken[-1] if result.spoken else Line("", [])
        speaker, conversation = (
            cells["speaker"].rstrip(":") or above.speaker,
            cells.get("conversation") or above.conversation,
        )
        result.spoken.append(Line(speaker, [cells["text"]], cells.get("code", ""), conversation))
    return result
