"""Embedding a knowledge base's sentences, in seconds for a thousand."""

import random
from typing import Any

from sentence_transformers import SentenceTransformer

from kbart.knowledge.bases import KnowledgeBase
from kbart.knowledge.embedding import DEFAULT_ENCODER, Embedder
from kbart.sources import REVISIONS

from .common import race
from .search import real_bases

SENTENCES = 1000


def measure() -> dict[str, Any]:
    stock = SentenceTransformer(DEFAULT_ENCODER, revision=REVISIONS[DEFAULT_ENCODER])
    systems, figures = {"kbart": Embedder(), "SentenceTransformer.encode": stock.encode}, {}
    for base in map(KnowledgeBase, real_bases()):
        texts = base.texts(0, len(base))
        figures[base.name] = race(
            systems, [texts[:64], *(random.Random(seed).sample(texts, SENTENCES) for seed in (1, 2))]
        )
    return figures
