"""ConceptNet-100k, the triples that COMET learns from."""

from typing import NamedTuple

from ..dialogue.corpora import CORPUS, read_rows
from ..sources import fetch

FILES = {"train": ["100"], "validation": ["_dev1", "_dev2"], "test": ["_test"]}


class Triple(NamedTuple):
    head: str
    relation: str
    tail: str
    weight: float = 1.0


def read_conceptnet_100k(split: str) -> list[Triple]:
    """The true triples of a split. Validation and test also hold false ones, which have the weight 0."""
    paths = [fetch(f"conceptnet100k/new_omcs{part}.txt") for part in FILES[split]]
    rows = (line.split("\t") for path in paths for line in path.read_text(encoding="utf-8").splitlines())
    return [Triple(head, relation, tail, float(weight)) for relation, head, tail, weight in rows if float(weight) > 0]


def read_written_triples() -> list[Triple]:
    """Tails for phrases that clients use. A vague phrase has "none", which teaches COMET to hold back."""
    rows = [row for path in sorted((CORPUS / "triples").glob("*.tsv")) for row in read_rows(path)]
    return [Triple(row["head"], name, tail) for row in rows for name, tail in row.items() if name != "head"]
