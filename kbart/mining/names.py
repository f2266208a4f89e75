"""Lists of entity names, and finding those names in text."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..files import read_columns
from ..storage import PACKAGE

ENTITY_TYPES = ("condition", "medication", "test", "treatment")
SEEDS = PACKAGE / "mining" / "seeds.csv"
WORD = re.compile(r"[^\W_]+")


def read_seeds(path: Path = SEEDS) -> dict[str, str]:
    """Read `entity: type` from a table with those two columns."""
    rows = read_columns(path, {"entity": ["entity"], "type": ["type"]})
    entities = {row["entity"]: row["type"].lower() for row in rows}
    for name, kind in entities.items():
        if kind not in ENTITY_TYPES or not WORD.search(name):
            raise ValueError(f"In {path}, {name!r} needs a name and one of the types {', '.join(ENTITY_TYPES)}.")
    return entities


class NameFinder:
    """Finds the longest names in a text, whatever their letter case and hyphens."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = {tuple(WORD.findall(name.lower())): name for name in names}
        self.longest: dict[str, int] = {}
        for words in self.names:
            self.longest[words[0]] = max(len(words), self.longest.get(words[0], 0))

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        matches = list(WORD.finditer(text))
        words, free = [match.group().lower() for match in matches], 0
        for at, word in enumerate(words):
            for end in range(min(len(words), at + self.longest.get(word, 0)), at, -1):
                if at >= free and (name := self.names.get(tuple(words[at:end]))):
                    yield matches[at].start(), matches[end - 1].end(), name
                    free = end
