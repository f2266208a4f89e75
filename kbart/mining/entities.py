"""Stage 1: the medical entities that a corpus speaks of."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from ..checkpoints import load_encoder
from ..hub.heads import FUNCTION_WORDS
from .names import ENTITY_TYPES

MIN_CONFIDENCE = 0.6
MIN_MENTIONS = 2
TOO_GENERAL = frozenset("loss problem problems symptoms condition disease medication medicine test treatment".split())
COMPREHEND_BYTES = 19_000
# How other taggers name our four types. Anything else, and so all identifying information, is dropped.
TYPE_PATTERNS = {
    "condition": r"condition|disease|disorder|symptom|problem",
    "medication": r"medication|drug|chemical",
    "test": r"test|diagnostic",
    "treatment": r"treatment|therapeutic|procedure",
}


class Mention(NamedTuple):
    text: str
    type: str
    confidence: float

    @property
    def name(self) -> str:
        """Empty if the text can name nothing, like "the" or the end of "don't"."""
        name = " ".join(re.findall(r"[^\W_]+(?:['-]\w+)*", self.text.lower()))
        return name if len(name) > 2 and name not in FUNCTION_WORDS | TOO_GENERAL else ""


Tagger = Callable[[Sequence[str]], Iterator[Mention]]


def entity_type(label: str) -> str | None:
    return next((kind for kind in ENTITY_TYPES if re.search(TYPE_PATTERNS[kind], label, re.IGNORECASE)), None)


def local_tagger(name: str | None) -> Tagger:
    """The embedded tagger, or any token classifier with B/I labels."""
    encoder = load_encoder("entities", name)

    def tag(texts: Sequence[str]) -> Iterator[Mention]:
        for text, spans in zip(texts, encoder.tag(texts), strict=True):
            for start, end, label, confidence in spans:
                if kind := entity_type(label):
                    yield Mention(text[start:end], kind, confidence)

    return tag


def pack(texts: Sequence[str]) -> Iterator[str]:
    """Join the texts into as few requests as Comprehend Medical's limit in bytes allows, cutting between words."""
    request: list[str] = []
    size = 0
    for word in re.findall(r"\S{1,1000}\s?", "\n".join(texts)):
        if size + len(word.encode()) > COMPREHEND_BYTES:
            yield "".join(request)
            request, size = [], 0
        request.append(word)
        size += len(word.encode())
    if request:
        yield "".join(request)


def comprehend_tagger(client: Any = None) -> Tagger:
    """Amazon Comprehend Medical. The corpus's text is sent to Amazon."""
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    def tag(texts: Sequence[str]) -> Iterator[Mention]:
        try:
            # The standard mode retries throttling and server errors, and nothing else.
            service = client or boto3.client("comprehendmedical", config=Config(retries={"mode": "standard"}))
            for request in pack(texts):
                for entity in service.detect_entities_v2(Text=request)["Entities"]:
                    label = entity["Type" if entity["Category"] == "TEST_TREATMENT_PROCEDURE" else "Category"]
                    if kind := entity_type(label):
                        yield Mention(entity["Text"], kind, entity["Score"])
        except (BotoCoreError, ClientError) as error:
            raise OSError(f"Amazon Comprehend Medical could not be used: {error}") from error

    return tag


def choose_entities(mentions: Sequence[Mention], seeds: dict[str, str]) -> list[dict[str, Any]]:
    """The seeds, and whatever was confidently found at least twice."""
    by_name = defaultdict(list)
    for mention in mentions:
        if mention.name and mention.confidence >= MIN_CONFIDENCE:
            by_name[mention.name].append(mention)

    def row(name: str, kind: str, origin: str, own: list[Mention]) -> dict[str, Any]:
        confidence = round(fmean(mention.confidence for mention in own), 3) if own else ""
        return {"entity": name, "type": kind, "origin": origin, "mentions": len(own), "confidence": confidence}

    rows = [row(name, kind, "seed", by_name.pop(name.lower(), [])) for name, kind in seeds.items()]
    for name, own in sorted(by_name.items()):
        if len(own) >= MIN_MENTIONS:
            rows.append(row(name, Counter(mention.type for mention in own).most_common(1)[0][0], "corpus", own))
    return rows
