"""Finds change talk: the client's own desire, ability, reasons, need, commitment or steps towards change."""

from collections.abc import Sequence
from functools import cache

from ..checkpoints import load_encoder
from ..hub.encoders import Encoder
from ..hub.turns import words_of

THRESHOLD = 0.5
MIN_WORDS = 4


@cache
def embedded_classifier() -> Encoder:
    return load_encoder("talk")


def find_change_talk(texts: Sequence[str], classifier: Encoder | None = None) -> list[bool]:
    rows = (classifier or embedded_classifier()).classify(texts)
    return [
        row["change"] > THRESHOLD and len(words_of(text)) >= MIN_WORDS for text, row in zip(texts, rows, strict=True)
    ]
