"""The corpora, each on the split that every model shares: AnnoMI, PAIR and our own model-written one."""

import csv
import io
import tarfile
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..hub.turns import tidy
from ..sources import fetch
from ..storage import PACKAGE, read_json, read_jsonl
from .speech import Utterance

CORPUS = PACKAGE / "corpus"
SPLITS = ("train", "validation", "test")
HELD_OUT = read_json(PACKAGE / "dialogue" / "splits.json")
VALIDATION_ONE_IN = 30


@dataclass
class Conversation:
    id: str
    split: str
    utterances: list[Utterance]
    good_practice: bool = True


def split_of(corpus: str, number: int) -> str:
    return next((split for split, numbers in HELD_OUT[corpus].items() if number in numbers), "train")


def split_by_text(text: str) -> str:
    """Our own corpus is split by the client's words, so that a row keeps its side as the corpus grows."""
    return "train" if zlib.crc32(text.lower().encode()) % VALIDATION_ONE_IN else "validation"


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


def read_annomi() -> list[Conversation]:
    """The simple file, with the full file's majority vote on whether a reflection is simple or complex."""
    votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for row in read_rows(fetch("annomi/AnnoMI-full.csv")):
        if row["reflection_subtype"] != "n/a":
            votes[row["transcript_id"], row["utterance_id"]][row["reflection_subtype"]] += 1
    conversations: dict[int, Conversation] = {}
    for row in sorted(read_rows(fetch("annomi/AnnoMI-simple.csv")), key=lambda row: int(row["utterance_id"])):
        number, styles = int(row["transcript_id"]), votes[row["transcript_id"], row["utterance_id"]]
        new = Conversation(f"annomi-{number}", split_of("annomi", number), [], row["mi_quality"] == "high")
        is_client = row["interlocutor"] == "client"
        conversations.setdefault(number, new).utterances.append(
            Utterance(
                speaker="client" if is_client else "counselor",
                text=row["utterance_text"],
                code=row["client_talk_type" if is_client else "main_therapist_behaviour"],
                style=styles.most_common(1)[0][0] if styles else None,
            )
        )
    return [conversations[number] for number in sorted(conversations)]


def read_pair() -> list[dict[str, str]]:
    """Rows with a `prompt`, complex reflections `hq1` and `hq2`, a simple one `mq1`, and others `lq1` to `lq5`."""
    with tarfile.open(fetch("pair/PAIR.tgz")) as archive:
        member = archive.extractfile("pair_data.csv")
        assert member is not None
        rows = list(csv.DictReader(io.TextIOWrapper(member, encoding="utf-8-sig", newline="")))
    return [
        {**{key: tidy(text) for key, text in row.items()}, "id": f"pair-{number}", "split": split_of("pair", number)}
        for number, row in enumerate(rows)
    ]


def read_written() -> list[dict[str, Any]]:
    """Our model-written dialogues, each with a `simple` and a `complex` reflection."""
    return [
        {**row, "id": f"{path.stem}-{number}", "split": split_by_text(row["dialogue"][-1]["text"])}
        for path in sorted((CORPUS / "dialogues").glob("*.jsonl"))
        for number, row in enumerate(read_jsonl(path))
    ]


def read_judged() -> list[dict[str, Any]]:
    """Further model-written dialogues, with K-BART's `candidates`, a model's `verdict` on each, and its `repairs`."""
    return [{**row, "split": split_by_text(row["dialogue"][-1]["text"])} for row in read_jsonl(CORPUS / "judged.jsonl")]
