"""Reads transcripts that are running text: typed ones, Otter's exports, and the text of subtitles."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..hub.turns import tidy
from .lines import Line, Lines
from .roles import AMBIGUOUS, role_of, speaker_key

TIME = r"[\[(]?\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[ap]m)?[\])]?"
WORD = r"[^\W_][\w.'’-]{0,24}"
NAME = rf"(?P<name>(?=[^\W\d_]){WORD}(?:,? {WORD}){{0,3}}?(?: ?\([^()\d]{{1,25}}\))?)"
START = rf"\s{{0,40}}(?:\d{{1,4}}[.)]?\s|[-*•>]\s)?\s{{0,9}}(?:{TIME}\s{{0,9}}(?:- )?)?[*\[]{{0,2}}{NAME}[*\]]{{0,2}}"
LABELLED = re.compile(rf"{START}(?:\s{{0,9}}{TIME})?\s{{0,9}}[:：](?!\d\d\b|//)\*{{0,2}}(?P<text>.*)", re.I)
DASHED = re.compile(rf"{START}(?:\s{{0,9}}{TIME})?(?: ?[-–—] |[–—]|\t)(?P<text>.*)", re.I)
HEADING = re.compile(rf"{START}(?:\s{{1,9}}(?:[-|] )?(?P<time>{TIME}))?\s*$", re.I)
NOT_SPEECH = re.compile(
    rf"{TIME}|[-=_*]{{3,}}|Transcribed by .*|Page \d+(?: of \d+)?|\[?End of (?:transcript|session|recording)\W*", re.I
)
TITLE_WORDS = re.compile(
    r"\b(?:date|session|title|topic|subject|transcript|location|time|duration|notes?|interview|participants|speakers|"
    r"keywords|recorded|recording|exported|generated|created|report|file|case|setting|context|source|page)\b"
)


class Label(NamedTuple):
    name: str
    text: str
    is_explicit: bool  # marked by a colon or a time, where a dash might be mere punctuation


def find_label(line: str) -> Label | None:
    heading = HEADING.match(line)
    if heading and (heading["time"] or (role_of(heading["name"]) and heading["name"].isalpha() and line[0].isupper())):
        return Label(heading["name"], "", True)
    if match := LABELLED.match(line):
        return Label(match["name"], match["text"], True)
    return Label(match["name"], match["text"], False) if (match := DASHED.match(line)) else None


def looks_like_name(name: str) -> bool:
    return all(not word[0].islower() for word in name.split("(")[0].split())


def choose_speakers(labels: Sequence[Label]) -> set[str]:
    """Tell speakers from other words before a colon, as in "Date: 3 May" and "the thing is: I like it"."""
    counts = Counter(speaker_key(label.name) for label in labels)
    possible = [label for label in labels if not TITLE_WORDS.search(speaker_key(label.name))]
    speakers = set()
    for name, _, is_explicit in possible:
        key = speaker_key(name)
        states_role = key in AMBIGUOUS or (role_of(name) and (looks_like_name(name) or len(key.split()) <= 2))
        if (
            states_role
            or (is_explicit and looks_like_name(name))
            or (counts[key] > 1 and counts[key] * 5 > len(labels))
        ):
            speakers.add(key)
    if len(speakers) < 2:  # so few turns that each name stands once
        speakers |= {speaker_key(label.name) for label in possible if label.is_explicit and " " not in label.name}
    return speakers


def read_typed(lines: Sequence[str]) -> Lines:
    lines = [line.replace("\xa0", " ").strip(" \ufeff\u200b") for line in lines if tidy(line)]
    labels = [find_label(line) for line in lines]
    speakers, result = choose_speakers([label for label in labels if label]), Lines()
    for line, label in zip(lines, labels, strict=True):
        if label and speaker_key(label.name) in speakers:
            result.spoken.append(Line(label.name, [label.text]))
        elif result.spoken and not NOT_SPEECH.fullmatch(line.strip()):
            result.spoken[-1].parts.append(line)
        elif not re.fullmatch(TIME, line.strip()):
            result.skipped.append(line.strip())
    return result
