"""Sentence embeddings, from sentence-transformers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..hub.precision import for_inference
from ..sources import REVISIONS
from ..storage import fingerprint, fingerprint_files

DEFAULT_ENCODER = "sentence-transformers/paraphrase-distilroberta-base-v1"
BATCH_SIZE = 64


class Embedder:
    def __init__(self, name: str = DEFAULT_ENCODER, exact: bool = False) -> None:
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(name, revision=REVISIONS.get(name))
        # A name can come to mean other weights, so an index is tied to the weights themselves.
        weights = [
            float(parameter.detach().flatten()[::97].double().cpu().numpy().sum()) for parameter in model.parameters()
        ]
        settings = fingerprint_files(Path(name).glob("**/*.json")) if Path(name).is_dir() else name
        self.fingerprint = fingerprint(settings, exact, [round(total, 4) for total in weights])
        self.model = for_inference(model, exact)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return np.asarray(self.model.encode(list(texts), batch_size=BATCH_SIZE, show_progress_bar=False), np.float32)
