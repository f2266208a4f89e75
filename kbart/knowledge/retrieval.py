"""Retrieved knowledge (section 3.3): the sentences nearest to a dialogue, from one knowledge base or several."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..hub.relations import PAPER_CATEGORIES
from ..hub.turns import CONTEXT_TURNS, Turn, as_turns
from ..loading import Name
from ..storage import cache_folder, fingerprint
from .bases import KnowledgeBase
from .embedding import DEFAULT_ENCODER, Embedder
from .index import FORMAT_VERSION, VectorIndex

METHODS = ("each", "average", "diff")
DEFAULT_COUNTS = {"each": 1, "average": 5, "diff": 5}
DIALOGUES_AT_ONCE = 256
MAX_RESULTS = 1000


class Retriever:
    """
    Args:
        bases: Knowledge bases: folders, Hub datasets, or files of sentences.
        method: "each" retrieves for every turn and "average" for their mean. "diff" is an oracle that reads the true
            reflection, for experiments only.
        count: Sentences for each turn with "each" (1), and for the dialogue otherwise (5).
        leave_out: ConceptNet categories to skip.
    """

    def __init__(
        self,
        bases: Name | Sequence[Name],
        method: str = "each",
        count: int | None = None,
        leave_out: Sequence[str] = (),
        encoder: str = DEFAULT_ENCODER,
        exact: bool = False,
    ) -> None:
        if method not in METHODS:
            raise ValueError(f"The retrieval method must be one of {', '.join(METHODS)}, not {method!r}.")
        left_out = [category.capitalize() for category in leave_out]
        if not set(left_out) <= {*PAPER_CATEGORIES, "Other"}:
            raise ValueError(f"The categories that can be left out are {', '.join(PAPER_CATEGORIES)}.")
        self.method, self.count = method, count or DEFAULT_COUNTS[method]
        self.bases = [KnowledgeBase(name) for name in ([bases] if isinstance(bases, str | os.PathLike) else bases)]
        self.embed = Embedder(encoder, exact)
        self.indexes = [self._open_index(base, left_out) for base in self.bases]
        sources = [(base.name, base.fingerprint) for base in self.bases]
        self.fingerprint = fingerprint(sources, self.embed.fingerprint, method, self.count, left_out)

    def _open_index(self, base: KnowledgeBase, left_out: list[str]) -> VectorIndex:
        folder = cache_folder() / "indexes" / fingerprint(FORMAT_VERSION, base.fingerprint, self.embed.fingerprint)
        index = VectorIndex(folder, len(base), lambda start, count: self.embed(base.texts(start, count)))
        if left_out and "category" in base.rows.column_names:
            return index.restricted(~pc.is_in(base.rows["category"], pa.array(left_out)).to_numpy())
        return index

    def __call__(self, dialogue: Any) -> list[dict[str, Any]]:
        return self.retrieve([as_turns(dialogue)])[0]

    def search(self, text: str, count: int = 5, entity: str = "", relation: str = "") -> list[dict[str, Any]]:
        if not text.strip() or not 1 <= count <= MAX_RESULTS:
            raise ValueError(f"A search needs some text, and gives from 1 to {MAX_RESULTS} results.")
        indexes = [
            index.restricted(base.matching(entity, relation)) if entity or relation else index
            for base, index in zip(self.bases, self.indexes, strict=True)
        ]
        return self.nearest(self.embed([as_turns(text)[0]["text"]]), count, indexes)[0]

    def retrieve(
        self, dialogues: Sequence[Sequence[Turn]], reflections: Sequence[str] | None = None
    ) -> list[list[dict[str, Any]]]:
        """The sentences for each dialogue. Those for the latest turn come first, as the last are cut first."""
        if self.method == "diff" and reflections is None:
            raise ValueError("`diff` is an oracle that reads the true reflection, so it cannot make suggestions.")
        found = []
        for start in range(0, len(dialogues), DIALOGUES_AT_ONCE):
            part = slice(start, start + DIALOGUES_AT_ONCE)
            found += self.answer(self.queries(dialogues[part], (reflections or [])[part]))
        return found

    def answer(self, queries: list[np.ndarray]) -> list[list[dict[str, Any]]]:
        results = iter(self.nearest(np.concatenate(queries), self.count, self.indexes))
        return [list({row["text"]: row for _ in own for row in next(results)}.values()) for own in queries]

    def queries(self, dialogues: Sequence[Sequence[Turn]], reflections: Sequence[str]) -> list[np.ndarray]:
        contexts = [[turn["text"] for turn in reversed(turns[-CONTEXT_TURNS:])] for turns in dialogues]
        texts = list(dict.fromkeys(text for context in contexts for text in context))  # a transcript's windows overlap
        vectors = dict(zip(texts, self.embed(texts), strict=True))
        by_turn = [np.stack([vectors[text] for text in context]) for context in contexts]
        if self.method == "each":
            return by_turn
        means = np.stack([turns.mean(axis=0) for turns in by_turn])
        return list((means if self.method == "average" else self.embed(reflections) - means)[:, None])

    def nearest(self, queries: np.ndarray, count: int, indexes: list[VectorIndex]) -> list[list[dict[str, Any]]]:
        results = []
        for per_base in zip(*(index.search(queries, count) for index in indexes), strict=True):
            hits = [(score, row, base) for base, own in zip(self.bases, per_base, strict=True) for score, row in own]
            results.append([describe(*hit) for hit in sorted(hits, key=lambda hit: -hit[0])[:count]])
        return results


def describe(score: float, number: int, base: KnowledgeBase) -> dict[str, Any]:
    row = base.row(number)
    details = {key: row[key] for key in ("relation", "category", "entities") if row.get(key)}
    return {
        "text": row["text"],
        "source": row.get("source_url") or base.name,
        "kb": base.name,
        "score": round(score, 3),
        **details,
    }
