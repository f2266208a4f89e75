"""Reads transcripts that are running text: typed ones, Otter's exports, and the text of subtitles."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..hub.turns import tidy
from .lines import Line, Lines
from .roles import AMBIGUOUS, role_of, speaker_key

CLOCK = r"\d{1,3}:\d\d?(?::\d\d?)?(?:[.,]\d+)?(?: ?[ap]m)?"
TIME = rf"[\[(]?{CLOCK}(?: ?(?:-->|[-–]) ?{CLOCK})?[\])]?"
WORD = r"[^\W_][\w.'’-]{0,24}"
ASIDE = r"[(\[][^()\[\]:]{1,25}[)\]]"
NAME = rf"(?P<name>(?=[^\W\d_]){WORD}(?:,? {WORD}){{0,3}}?(?: ?{ASIDE})?)"
START = rf"\s{{0,40}}(?:\d{{1,4}}[.)]?\s|[-*•>]\s)?\s{{0,9}}(?:{TIME}\s{{0,9}}(?:- )?)?[*\[]{{0,2}}{NAME}[*\]]{{0,2}}"
LABELLED = re.compile(
    rf"{START}(?:\s{{0,9}}{TIME})?\s{{0,9}}(?!(?<=\d)(?<![a-z]\d):\d|://)[:：]\*{{0,2}}(?P<text>.*)", re.I
)
DASHED = re.compile(rf"{START}(?:\s{{0,9}}{TIME})?(?: ?[-–—] |[–—]|\t)(?P<text>.*)", re.I)
# A name in a video call can be anything, such as a phone number.
ANY_PREFIX = re.compile(r"(?P<name>[^:]{1,60}): (?P<text>.*)")
HEADING = re.compile(rf"{START}(?:\s{{1,9}}(?:[-|] )?(?P<time>{TIME}))?\s*$", re.I)
NOT_SPEECH = re.compile(
    rf"{TIME}|[-=_*]{{3,}}|Transcribed by .*|Page \d+(?: of \d+)?|\[?End of (?:transcript|session|recording)\W*", re.I
)
TITLE_WORDS = re.compile(
    r"\b(?:date|session|title|topic|subject|transcript|location|time|duration|notes?|interview|participants|speakers|"
    r"purpose|keywords|recorded|recording|exported|generated|created|report|file|case|setting|context|source|page)\b"
)
MAX_HEADER_LINES = 12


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
    match = DASHED.match(line) or ANY_PREFIX.match(line)
    return Label(match["name"], match["text"], False) if match else None


def looks_like_name(name: str) -> bool:
    return all(not word[0].islower() for word in re.split(r"[(\[]", name)[0].split())


def count_speakers(labels: Sequence[Label | None]) -> Counter[str]:
    return Counter(speaker_key(label.name) for label in labels if label)


def is_title(label: Label, counts: Counter[str]) -> bool:
    """True for "Date" and "Session number", but not for a "Case Manager" who speaks again."""
    key = speaker_key(label.name)
    return bool(TITLE_WORDS.fullmatch(key) or (TITLE_WORDS.search(key) and counts[key] < 2))


def header_length(labels: Sequence[Label | None]) -> int:
    """The lines of an opening block such as "Client: Maria Lopez", "Therapist: Dr Jones", "Date: 3 May"."""
    counts, seen, length = count_speakers(labels), set(), 0
    for number, label in enumerate(labels[:MAX_HEADER_LINES], start=1):
        if label and label.is_explicit and looks_like_name(label.name.split()[0]) and is_title(label, counts):
            length = number
        elif label:
            if label.name in seen or not label.text or not looks_like_name(label.text) or label.text[-1] in ".?!":
                break
            seen.add(label.name)
    return length


def find_labels(lines: Sequence[str]) -> list[Label | None]:
    """Under a heading, "Around 5:30" is what was said, not a heading by someone named Around."""
    labels = [find_label(line) for line in lines]
    counts = count_speakers(labels)
    for at, label in enumerate(labels[1:], start=1):
        above = labels[at - 1]
        if label and above and not above.text and counts[speaker_key(label.name)] == 1 and not role_of(label.name):
            labels[at] = None
    return labels


def choose_speakers(labels: Sequence[Label]) -> set[str]:
    """Tell speakers from other words before a colon, as in "Date: 3 May" and "the thing is: I like it"."""
    counts = count_speakers(labels)
    possible = [label for label in labels if not is_title(label, counts)]
    # Where two speakers are plain to see, "doctor - and he said" is a wrapped line.
    plain = {speaker_key(name) for name, _, is_explicit in possible if is_explicit and looks_like_name(name)}
    speakers = set(plain)
    for name, _, is_explicit in possible:
        key = speaker_key(name)
        states_role = key in AMBIGUOUS or (role_of(name) and (looks_like_name(name) or len(key.split()) <= 2))
        is_believable = len(plain) < 2 or (" " not in key and (is_explicit or looks_like_name(name)))
        if (states_role and is_believable) or (counts[key] > 1 and counts[key] * 5 > len(labels)):
            speakers.add(key)
    if len(speakers) < 2:  # so few turns that each name stands once
        speakers |= {speaker_key(label.name) for label in possible if label.is_explicit and " " not in label.name}
    return speakers


def read_typed(lines: Sequence[str]) -> Lines:
    lines = [line.replace("\xa0", " ").strip(" \ufeff\u200b") for line in lines if tidy(line)]
    labels = find_labels(lines)
    start = header_length(labels)
    speakers, result = choose_speakers([label for label in labels[start:] if label]), Lines(skipped=lines[:start])
    starts = [label if label and speaker_key(label.name) in speakers else None for label in labels]
    for at, line in list(enumerate(lines))[start:]:
        is_whole_turn = at > start and starts[at - 1] and (at + 1 == len(lines) or starts[at + 1])
        is_answer = is_whole_turn and result.spoken[-1].parts == [""] and re.fullmatch(CLOCK, line)
        if label := starts[at]:
            result.spoken.append(Line(label.name, [label.text]))
        elif result.spoken and (is_answer or not NOT_SPEECH.fullmatch(line.strip())):
            result.spoken[-1].parts.append(line)
        elif not re.fullmatch(TIME, line.strip()):
            result.skipped.append(line.strip())
    return result
