"""The index: speed and memory on generated vectors, and recall on real sentences."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import torch
from sentence_transformers.util import semantic_search

from kbart.dialogue.examples import build_examples
from kbart.knowledge.conceptnet import build_conceptnet
from kbart.knowledge.index import VectorIndex, normalize
from kbart.knowledge.retrieval import METHODS, Retriever
from kbart.mining.stages import Mining
from kbart.storage import cache_folder

from .common import race, run_python

DIMENSIONS, RESULTS = 768, 5
ROWS, MOST_ROWS = 1_000_000, 3_400_000
SEARCH = """
import sys, pathlib, numpy as np
from kbart.knowledge.index import VectorIndex
index = VectorIndex(pathlib.Path(sys.argv[1]), int(sys.argv[2]), None)
for _ in range(20):
    index.search(np.random.randn(5, 768).astype("float32"), 5)
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0], file=open(sys.argv[3], "w"))
"""


def generated(rows: int) -> Callable[[int, int], np.ndarray]:
    return lambda start, count: torch.randn(min(count, rows - start), DIMENSIONS).numpy()


def speed() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        index, flat = VectorIndex(Path(folder), ROWS, generated(ROWS)), faiss.IndexFlatIP(DIMENSIONS)
        vectors = np.concatenate(index.shards, dtype=np.float32)
        flat.add(vectors)
        systems = {
            "kbart": lambda queries: index.search(queries, RESULTS),
            "FAISS flat": lambda queries: flat.search(queries, RESULTS),
            "semantic_search": lambda queries: semantic_search(queries, torch.from_numpy(vectors), top_k=RESULTS),
        }
        return race(systems, [generated(5)(0, 5) for _ in range(8)])


def resident_megabytes() -> int:
    with tempfile.TemporaryDirectory() as folder:
        VectorIndex(Path(folder), MOST_ROWS, generated(MOST_ROWS))
        run_python("-c", SEARCH, folder, str(MOST_ROWS), Path(folder) / "peak")
        return int((Path(folder) / "peak").read_text()) // 1024


def real_bases() -> list[Path]:
    counseling, conceptnet = (cache_folder() / "benchmarks" / name for name in ("counseling", "conceptnet"))
    if not counseling.exists():
        Mining(counseling).run()
    if not conceptnet.exists():
        build_conceptnet(conceptnet, "small")
    return [counseling, conceptnet]


def recall(split: str = "test") -> dict[str, float]:
    """The share of the five best by exact search that the index finds. A row that ties with the fifth counts."""
    retriever, examples = Retriever(real_bases()), [one for one in build_examples("paper") if one["split"] == split]
    flat = faiss.IndexFlatIP(DIMENSIONS)
    for shard in (shard for index in retriever.indexes for shard in index.shards):
        flat.add(shard.astype(np.float32))
    figures: dict[str, float] = {"sentences": flat.ntotal}
    for retriever.method in METHODS:
        queries = retriever.queries([one["dialogue"] for one in examples], [one["reflection"] for one in examples])
        unique = normalize(np.unique(np.concatenate(queries), axis=0))
        fifth = flat.search(unique, RESULTS)[0][:, -1:]
        scores = np.hstack([np.array(index.search(unique, RESULTS))[..., 0] for index in retriever.indexes])
        figures[retriever.method] = round(float((np.sort(scores)[:, -RESULTS:] >= fifth - 1e-5).mean()), 4)
    return figures


def measure() -> dict[str, Any]:
    return {
        "5 queries in 1M rows, seconds": speed(),
        "3.4M rows, peak resident MB": resident_megabytes(),
        "recall@5": recall(),
    }
