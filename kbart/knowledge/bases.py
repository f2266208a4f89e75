"""Opens a knowledge base: a built folder, a dataset on the Hub, or a user's own file of sentences."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..cards import MANIFEST, read_manifest
from ..files import read_texts
from ..hub.tree import MAX_KNOWLEDGE_CHARACTERS
from ..storage import build_once, cache_folder, fingerprint, fingerprint_files

FORMAT_VERSION = 1
TEXT_COLUMNS = ("text", "sentence", "sentences", "fact", "facts", "knowledge")
URL_COLUMNS = ("source_url", "url", "source", "link")


def locate(name: str) -> Path:
    """The file that holds a knowledge base's rows."""
    path = Path(name).expanduser()
    if not path.exists() and re.fullmatch(r"\w[\w.-]*/[\w-]+", name) and not path.parent.exists():
        from huggingface_hub import snapshot_download

        try:
            path = Path(snapshot_download(name, repo_type="dataset", allow_patterns=["train.parquet", MANIFEST]))
        except Exception as error:
            raise ValueError(f"{name} is neither a path nor a dataset that can be reached on the Hub.") from error
    if path.is_dir():
        if (path / MANIFEST).exists():
            read_manifest(path)
        path = path / "train.parquet"
    if not path.is_file():
        raise ValueError(f"There is no knowledge base at {name}. `kbart build counseling-kb --out DIR` builds one.")
    return path


def read_sentences(path: Path) -> pa.Table:
    """A text file with a sentence on each line, or a table with a `text` column and maybe a `url` column."""
    urls = {row["text"]: row["url"] or None for row in read_texts(path, TEXT_COLUMNS, {"url": URL_COLUMNS})}
    if any(len(text) > MAX_KNOWLEDGE_CHARACTERS for text in urls):
        raise ValueError(f"{path.name} has a sentence over the limit of {MAX_KNOWLEDGE_CHARACTERS:,} characters.")
    return pa.table({"text": pa.array(list(urls), pa.string()), "source_url": pa.array(urls.values(), pa.string())})


class KnowledgeBase:
    """The rows, memory-mapped from a copy in the cache that is named for their content."""

    def __init__(self, name: str | os.PathLike[str]) -> None:
        path = locate(os.fspath(name))
        self.name = Path(name).resolve().name
        self.fingerprint = fingerprint(FORMAT_VERSION, fingerprint_files([path]), path.suffix.lower())
        copy = build_once(cache_folder() / "bases" / f"{self.fingerprint}.arrow", lambda draft: self._copy(path, draft))
        self.rows = pa.ipc.open_file(pa.memory_map(str(copy))).read_all()
        if "text" not in self.rows.column_names or not len(self.rows):
            raise ValueError(f"{name} holds no sentences in a `text` column.")

    @staticmethod
    def _copy(path: Path, draft: Path) -> None:
        if path.suffix.lower() == ".parquet":
            file = pq.ParquetFile(path)
            schema, batches = file.schema_arrow, file.iter_batches()
        else:
            table = read_sentences(path)
            schema, batches = table.schema, table.to_batches()
        with pa.ipc.new_file(str(draft), schema) as writer:
            for batch in batches:
                writer.write_batch(batch)

    def __len__(self) -> int:
        return len(self.rows)

    def texts(self, start: int, count: int) -> Sequence[str]:
        return [text or "" for text in self.rows["text"].slice(start, count).to_pylist()]

    def relations(self) -> list[str]:
        return [name for name in pc.unique(self._relations()).to_pylist() if name]

    def _relations(self) -> Any:
        """ConceptNet's names, and "Cause" for the counseling base's "(smoking, Cause, ?)"."""
        if "relation" not in self.rows.column_names:
            return pa.nulls(len(self), pa.string())
        return pc.replace_substring_regex(self.rows["relation"], r"^\(.*, (Cause not|Cause|Effect|Want), .*\)$", r"\1")

    def matching(self, entity: str, relation: str) -> np.ndarray:
        """Which rows name an entity and have a relation. An empty one matches all."""
        matches = np.ones(len(self), dtype=bool)
        if words := re.findall(r"\w+", entity):
            named = pc.match_substring_regex(self.rows["text"], r"\b" + r"\W+".join(words) + r"\b", ignore_case=True)
            matches &= np.asarray(named.fill_null(False))
        if relation:
            matches &= np.asarray(pc.equal(self._relations(), relation).fill_null(False))
        return matches

    def row(self, number: int) -> dict[str, Any]:
        return self.rows.slice(number, 1).to_pylist()[0]
