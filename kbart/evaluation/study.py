"""A blind rating study (section 4.6): its items, its key, and each rater's answers."""

import random
import re
import string
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..files import TABLE_SUFFIXES, read_columns, spreadsheet_bytes
from ..storage import read_json, staged, write_json

FORMAT_VERSION = 1
TRUE_RESPONSE = "true response"
SCALES = ("fluency", "coherence", "reflectiveness")
POINTS = ("1", "2", "3")
COLUMNS = ("item", "letter", "dialogue", "response", "knowledge", *SCALES, "helps", "best")
INSTRUCTIONS = (
    "Rate each response from 1 (poor) to 3 (good). Fluency: is it grammatical and natural? Coherence: does it fit the "
    "dialogue? Reflectiveness: does it sum up or interpret what the client said? Mark the best response of each item. "
    "For each piece of knowledge, say whether it would help to write a better response (yes or no)."
)
Answers = dict[tuple[int, str], dict[str, str]]  # by item and letter


def export_study(folder: Path, systems: Mapping[str, Path], size: int, seed: int) -> None:
    from .predictions import read_predictions

    if folder.exists() and any(folder.iterdir()):
        raise ValueError(f"{folder} is not empty. A new study there would no longer match its ratings.")
    rows = {name: read_predictions(path) for name, path in systems.items()}
    first, generator = next(iter(rows.values())), random.Random(seed)
    if any([row["reference"] for row in own] != [row["reference"] for row in first] for own in rows.values()):
        raise ValueError("The systems must have the same references, in the same order.")
    if not all(row["dialogue"] for row in first) or len(rows) > 12 or TRUE_RESPONSE in rows:
        raise ValueError(
            f"A study needs a `dialogue` on every line, and at most 12 systems, none named {TRUE_RESPONSE!r}."
        )
    items, key = [], []
    for at in generator.sample(range(len(first)), min(size, len(first))):
        responses = {
            TRUE_RESPONSE: first[at]["reference"],
            **{name: own[at]["prediction"] for name, own in rows.items()},
        }
        knowledge = {name: own[at]["knowledge"] for name, own in rows.items() if own[at].get("knowledge")}
        # Knowledge is numbered apart from the responses: shown beside one, it would give its system away.
        letters = dict(zip(string.ascii_uppercase, generator.sample(list(responses), len(responses)), strict=False))
        numbers = {
            f"K{number}": name for number, name in enumerate(generator.sample(list(knowledge), len(knowledge)), start=1)
        }
        key.append(letters | numbers)
        items.append(
            {
                "dialogue": first[at]["dialogue"],
                "responses": {letter: responses[name] for letter, name in letters.items()},
                "knowledge": {
                    number: [piece["text"] if isinstance(piece, dict) else piece for piece in knowledge[name]]
                    for number, name in numbers.items()
                },
            }
        )
    with staged(folder.resolve()) as draft:
        write_json(draft / "items.json", {"format_version": FORMAT_VERSION, "items": items})
        write_json(draft / "key.json", key)
        (draft / "ratings").mkdir()
        (draft / "sheet.csv").write_bytes(sheet_bytes(items, {}))


def read_items(folder: Path) -> list[dict[str, Any]]:
    study = read_json(folder / "items.json")
    if study["format_version"] > FORMAT_VERSION:
        raise ValueError(f"{folder} has format {study['format_version']}, which needs a newer kbart.")
    return study["items"]


def sheet_bytes(items: list[dict[str, Any]], answers: Answers) -> bytes:
    rows: list[Any] = [[INSTRUCTIONS], COLUMNS]
    for number, item in enumerate(items, start=1):
        dialogue = "\n".join(f"{turn['speaker'].capitalize()}: {turn['text']}" for turn in item["dialogue"])
        for letter in (*item["responses"], *item["knowledge"]):
            shown = [
                dialogue * (letter == "A"),
                item["responses"].get(letter, ""),
                "\n".join(item["knowledge"].get(letter, [])),
            ]
            rows.append(
                [number, letter, *shown, *(answers.get((number, letter), {}).get(name, "") for name in COLUMNS[5:])]
            )
    return spreadsheet_bytes(rows)


def rater_path(folder: Path, rater: str) -> Path:
    if not re.fullmatch(r"\w[\w -]{0,50}", rater):
        raise ValueError("A rater's name may have letters, digits, spaces and dashes.")
    return folder / "ratings" / f"{rater}.csv"


def save_answers(path: Path, items: list[dict[str, Any]], answers: Answers) -> None:
    with staged(path) as draft:
        draft.write_bytes(sheet_bytes(items, answers))


def without_decimals(cell: str) -> str:
    return re.sub(r"[.,]0+$", "", cell)


def read_answer(name: str, cell: str) -> str:
    value = without_decimals(cell.strip().lower())
    if name in SCALES and value in POINTS:
        return value
    if name not in SCALES and value in ("yes", "y", "x", "1", "true", "no", "n", "0", "false"):
        return "no" if value[0] in "n0f" else "yes"
    raise ValueError(f"{name} is {cell!r}, and must be {'1, 2 or 3' if name in SCALES else 'yes or no'}")


def read_answers(path: Path, items: list[dict[str, Any]]) -> Answers:
    """A rater's sheet, as the page saves it or as they filled it in."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise ValueError(f"{path.name} is not a CSV or Excel copy of the study's sheet.")
    answers: Answers = {}
    for row in read_columns(path, {name: [name] for name in ("item", "letter", *COLUMNS[5:])}):
        digits = without_decimals(row["item"])
        number, letter = int(digits) if digits.isdecimal() else 0, row["letter"].upper()
        try:
            if not 1 <= number <= len(items) or letter not in {
                **items[number - 1]["responses"],
                **items[number - 1]["knowledge"],
            }:
                raise ValueError("the study has no such row")
            own = {name: read_answer(name, row[name]) for name in COLUMNS[5:] if row[name]}
            if answers.setdefault((number, letter), own) != own:
                raise ValueError("it has two rows with different answers")
        except ValueError as error:
            raise ValueError(f"{path.name}, item {row['item']} {letter}: {error}.") from error
    return answers
