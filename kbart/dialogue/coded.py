"""Examples from a researcher's own coded transcripts."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..hub.turns import words_of
from ..storage import fingerprint
from .examples import Example, clean_examples, verbatim_examples
from .speech import Utterance
from .transcripts import read_corpus

USUAL_LABELS = {
    "simple": ("simple", "simple reflection", "reflection simple", "sr", "res"),
    "complex": ("complex", "complex reflection", "reflection complex", "cr", "rec"),
    "reflection": ("reflection", "reflect", "refl", "r"),
}
HELD_OUT_SHARE = 0.1


def coded_examples(
    paths: Sequence[Path], columns: Mapping[str, str], labels: Mapping[str, str], counselor: str | None, view: str
) -> list[Example]:
    """`labels` maps the file's codes to "simple", "complex" or "reflection". A conversation stays in one split."""
    labels = {code: meaning for meaning, codes in USUAL_LABELS.items() for code in codes} | dict(labels)
    meanings = {tuple(words_of(code)): meaning for code, meaning in labels.items()}

    def decode(utterance: Utterance) -> Utterance:
        # A turn with several codes, as in "CR, Q", is more than a reflection.
        found = {meanings.get(tuple(words_of(code))) for code in re.split(r"[,;+]", utterance.code)}
        if None in found or utterance.speaker == "client":
            return replace(
                utterance, code="mixed" if found != {None} else utterance.code.lower().replace("reflection", "not used")
            )
        return replace(utterance, code="reflection", style=next((s for s in ("complex", "simple") if s in found), None))

    conversations = read_corpus(paths, counselor, columns)
    decoded = [replace(one, utterances=[decode(utterance) for utterance in one.utterances]) for one in conversations]
    examples = list((clean_examples if view == "clean" else verbatim_examples)(decoded, "own"))
    if not examples:
        codes = sorted({utterance.code for one in conversations for utterance in one.utterances if utterance.code})
        raise ValueError(
            "Found no reflections to train on. "
            f"The codes are: {', '.join(codes[:20]) or 'none, as no column is named `code`'}. "
            "Name the column and the codes as in 'columns={code: MITI}' 'labels={SR: simple, CR: complex}'."
        )
    names = sorted({example["conversation"] for example in examples}, key=fingerprint)
    if len(names) < 2:
        raise ValueError("Training needs two conversations or more: a file for each, or a `session` column.")
    held_out = math.ceil(HELD_OUT_SHARE * len(names))
    splits = dict.fromkeys(names[:held_out], "validation") | dict.fromkeys(
        names[held_out : 2 * held_out] if len(names) > 4 else (), "test"
    )
    return [Example(**{**example, "split": splits.get(example["conversation"], "train")}) for example in examples]
