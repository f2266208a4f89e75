"""Tidies verbatim speech: fillers, stutters, and turns that a "Yeah." cut in two."""

import re
from dataclasses import dataclass, replace

from ..hub.turns import tidy, words_of

BACKCHANNEL_WORDS = frozenset(
    "yeah yes yep yup mm mmm hmm hm mhm mhmm uh huh um okay ok right alright all sure oh ah so wow well i see".split()
)
SOUNDS = re.compile(r"\[[^\]]{0,60}\]")
FILLERS = re.compile(
    r",? ?(?<![\w-])(?:mm-hmm|uh-huh|um+|uh+|(?-i:[Ee]r)|hmm+|mm+)(?![\w-])[,.]?|"
    r"(?:,|(?<=[.?!-])|(?<=\band)|(?<=\bbut)|(?<=\bso)) (?:you know|I mean|like),",
    re.I,
)
STUTTERS = re.compile(r"(?<![\w'-])([\w']{1,20}(?: [\w']{1,20}){0,3})(?:--? ?(?=\1)|,? (?=\1\b))", re.I)
OPENERS = re.compile(r"^(?:(?:okay|yeah|right|all right|alright|oh|well|sure|wow|yes)[,.] |(?:and|so|but),? )+", re.I)


@dataclass(frozen=True)
class Utterance:
    speaker: str
    text: str
    code: str = ""  # what a counselor's turn is ("reflection"), or a client's kind of talk ("change")
    style: str | None = None


def is_backchannel(text: str) -> bool:
    words = words_of(SOUNDS.sub("", text))
    return len(words) <= 4 and set(words) <= BACKCHANNEL_WORDS


def remove_disfluencies(text: str) -> str:
    text = tidy(FILLERS.sub("", SOUNDS.sub("", text)))
    text = re.sub(r" (?=[,.?!])|^[,. ]+", "", STUTTERS.sub("", STUTTERS.sub("", text)))
    return text[:1].upper() + text[1:]


def remove_openers(text: str) -> str:
    text = OPENERS.sub("", text)
    return text[:1].upper() + text[1:]


def join(first: Utterance, second: Utterance) -> Utterance:
    codes = {first.code, second.code} - {"", "other", "neutral"}
    code = first.code if not codes else codes.pop() if len(codes) == 1 else "mixed"
    text = f"{first.text.rstrip('-')} {second.text.lstrip('-')}"
    return replace(
        first, text=text, code=code, style="complex" if second.style == "complex" else first.style or second.style
    )


def rejoin(utterances: list[Utterance]) -> list[Utterance]:
    """Drop a counselor's "Mm-hmm." between two client turns, and any that cuts a sentence in two."""
    joined: list[Utterance] = []
    for utterance in utterances:
        if len(joined) > 1 and joined[-2].speaker == utterance.speaker and is_backchannel(joined[-1].text):
            was_cut = joined[-2].text.endswith("-") or utterance.text.startswith("-")
            if was_cut or utterance.speaker == "client":
                joined.pop()
        if joined and joined[-1].speaker == utterance.speaker:
            utterance = join(joined.pop(), utterance)
        joined.append(utterance)
    return joined
