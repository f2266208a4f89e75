"""The vector index: FAISS scans one bit per dimension, then the best candidates are scored exactly.

It is stored as shards of half-precision unit vectors and one memory-mapped file of bit codes.
"""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import faiss
import numpy as np
import torch

from ..storage import build_once, build_shards

FORMAT_VERSION = 1
SHARD_ROWS = 16_384
CANDIDATES = 640
QUERIES_AT_ONCE = 64


def normalize(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


class VectorIndex:
    def __init__(self, folder: Path, size: int, embed: Callable[[int, int], np.ndarray]) -> None:
        """Open the index in `folder`, first making what is missing from `embed(start, count)`."""
        paths = [folder / f"vectors-{start // SHARD_ROWS:05}.npy" for start in range(0, size, SHARD_ROWS)]

        def write_shard(number: int, draft: Path) -> None:
            np.save(draft, normalize(embed(number * SHARD_ROWS, SHARD_ROWS)).astype(np.float16))

        build_shards(paths, write_shard, "Indexing")
        self.shards = [np.load(path, mmap_mode="r") for path in paths]
        self.centre = np.load(build_once(folder / "centre.npy", partial(self._write_centre, paths)))
        self.codes = np.load(build_once(folder / "codes.npy", partial(self._write_codes, paths)), mmap_mode="r")
        self.rows: np.ndarray | None = None

    @staticmethod
    def _write_centre(paths: list[Path], draft: Path) -> None:
        np.save(draft, np.mean([np.load(path)[::16].mean(axis=0, dtype=np.float32) for path in paths], axis=0))

    def _write_codes(self, paths: list[Path], draft: Path) -> None:
        # Embeddings share a direction, which would waste bits. Taking it out does not change the order of dot products.
        np.save(draft, np.concatenate([np.packbits(np.load(path) > self.centre, axis=1) for path in paths]))

    def restricted(self, allowed: np.ndarray) -> "VectorIndex":
        """An index of only the rows where `allowed` is true, which shares this one's vectors."""
        rows, index = np.arange(len(allowed)) if self.rows is None else self.rows, copy.copy(self)
        index.rows, index.codes = rows[allowed[rows]], self.codes[allowed[rows]]
        return index

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        """Read, because touching a row of a mapped file can make megabytes around it resident."""
        vectors = np.empty((len(rows), len(self.centre)), np.float16)
        for number in np.unique(rows // SHARD_ROWS):
            shard, wanted = self.shards[number], np.flatnonzero(rows // SHARD_ROWS == number)
            starts = shard.offset + rows[wanted] % SHARD_ROWS * shard.strides[0]
            with open(shard.filename, "rb", buffering=0) as file:
                for at, start in zip(wanted.tolist(), starts.tolist(), strict=True):
                    file.seek(start)
                    file.readinto(vectors[at])
        return vectors

    def search(self, queries: np.ndarray, count: int) -> list[list[tuple[float, int]]]:
        """The best `(cosine, row)` pairs for each query."""
        if not len(self.codes):
            return [[] for _ in queries]
        queries = normalize(queries)
        wanted = min(len(self.codes), max(CANDIDATES, 8 * count))
        _, candidates = faiss.knn_hamming(np.packbits(queries > 0, axis=1), self.codes, wanted)
        rows = candidates if self.rows is None else self.rows[candidates]
        parts = (slice(start, start + QUERIES_AT_ONCE) for start in range(0, len(queries), QUERIES_AT_ONCE))
        return [best for part in parts for best in self._rescore(queries[part], rows[part], count)]

    def _rescore(self, queries: np.ndarray, candidates: np.ndarray, count: int) -> Iterator[list[tuple[float, int]]]:
        unique, places = np.unique(candidates, return_inverse=True)
        vectors = torch.from_numpy(self.vectors(unique))  # numpy converts half precision slowly
        for query, rows, own in zip(torch.from_numpy(queries), candidates, places, strict=True):
            scores = (vectors[own].float() @ query).numpy()
            yield [(float(scores[at]), int(rows[at])) for at in np.lexsort((rows, -scores))[:count]]
