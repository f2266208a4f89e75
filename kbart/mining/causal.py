"""Stage 5: keeps the sentences that state a cause and an effect."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from ..checkpoints import embedded_part, load_encoder
from ..storage import build_once, fingerprint, fingerprint_files, read_json, write_json

CAUSAL_THRESHOLD = 0.7
SENTENCES_PER_FILE = 2000


def score_causality(rows: list[dict[str, Any]], model: str | None, folder: Path) -> Iterator[dict[str, Any]]:
    path = model or embedded_part("causal")
    classifier = load_encoder("causal", model)
    if "causal" not in classifier.labels:
        raise ValueError(f"{path} has no label named `causal`. The `causal` recipes train a model that does.")
    identity = fingerprint_files(Path(path).glob("*.safetensors")), Path(path).name

    def write(texts: list[str], draft: Path) -> None:
        write_json(draft, [round(scores["causal"], 4) for scores in classifier.classify(texts)])

    for start in tqdm(range(0, len(rows), SENTENCES_PER_FILE), desc="Causal filter"):
        part = rows[start : start + SENTENCES_PER_FILE]
        texts = [row["text"] for row in part]
        scores = read_json(build_once(folder / f"{fingerprint(identity, texts)}.json", partial(write, texts)))
        yield from ({**row, "causal_score": score} for row, score in zip(part, scores, strict=True))
