"""Finds the knowledge for a whole set of dialogues once, and keeps it in the cache."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from ..checkpoints import embedded_part
from ..hub.commonsense import Comet, Commonsense
from ..hub.encoders import Encoder
from ..hub.parts import load_part
from ..hub.turns import Turn
from ..storage import PACKAGE, build_shards, cache_folder, fingerprint, fingerprint_files, read_jsonl, write_jsonl

if TYPE_CHECKING:
    from .retrieval import Retriever

DIALOGUES_PER_SHARD = 250
Knowledge = list[dict[str, Any]]
# Runs that differ only in their knowledge bases ask the same queries. Not on disk, as they encode the transcripts.
QUERIES: dict[str, list[np.ndarray]] = {}


def cached(kind: str, identity: Any, inputs: Sequence[Any], find: Callable[[Any], list[Knowledge]]) -> list[Knowledge]:
    shards = [inputs[start : start + DIALOGUES_PER_SHARD] for start in range(0, len(inputs), DIALOGUES_PER_SHARD)]
    paths = [cache_folder() / kind / f"{fingerprint(identity, shard)}.jsonl" for shard in shards]
    build_shards(paths, lambda number, draft: write_jsonl(draft, find(shards[number])), f"Finding {kind}")
    return [knowledge for path in paths for knowledge in read_jsonl(path)]


def generated_knowledge(
    dialogues: Sequence[Sequence[Turn]], phrases: str | None = None, comet: str | None = None
) -> list[Knowledge]:
    sources = {"phrases": phrases or embedded_part("phrases"), "comet": comet or embedded_part("comet")}

    @cache
    def commonsense() -> Commonsense:
        device = "cuda" if torch.cuda.is_available() else "cpu"
        tagger, generator = (load_part(name, source, device) for name, source in sources.items())
        return Commonsense(Encoder(*tagger), Comet(*generator))

    weights = [
        fingerprint_files([*Path(source).glob("*.safetensors"), Path(source) / "config.json"])
        if Path(source).is_dir()
        else source
        for source in sources.values()
    ]
    rules = fingerprint_files(PACKAGE / "hub" / name for name in ("commonsense.py", "heads.py"))
    return cached("branches", [weights, rules], dialogues, lambda shard: commonsense()(shard))


def retrieved_knowledge(
    dialogues: Sequence[Sequence[Turn]], reflections: Sequence[str], retriever: "Retriever"
) -> list[Knowledge]:
    def find(shard: Sequence[Any]) -> list[Knowledge]:
        key = fingerprint(retriever.embed.fingerprint, retriever.method, shard)
        if key not in QUERIES:
            QUERIES[key] = retriever.queries(*zip(*shard, strict=True))
        return retriever.answer(QUERIES[key])

    return cached("sentences", retriever.fingerprint, list(zip(dialogues, reflections, strict=True)), find)


def swap_knowledge(knowledge: list[Knowledge]) -> list[Knowledge]:
    """The control: each dialogue keeps its phrases and amount of knowledge, and gets a distant dialogue's content."""
    pools = {kind: [item for own in knowledge for item in own if ("turn" in item) == kind] for kind in (True, False)}
    others = {kind: iter(pool[len(pool) // 2 :] + pool[: len(pool) // 2]) for kind, pool in pools.items()}

    def swap(item: dict[str, Any]) -> dict[str, Any]:
        return {**next(others["turn" in item]), **{key: item[key] for key in ("turn", "start", "end") if key in item}}

    return [[swap(item) for item in own] for own in knowledge]
