"""Examples: a reflection with the five turns before it (section 4.1 of the paper)."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypedDict

from ..hub.turns import CONTEXT_TURNS, Turn, words_of
from .corpora import Conversation, read_annomi, read_pair, read_written
from .speech import rejoin, remove_disfluencies, remove_openers

VIEWS = ("clean", "paper")
CORPORA = ("annomi", "pair", "written")
REFLECTION_WORDS = range(5, 41)
PAIR_STYLES = {"hq1": "complex", "hq2": "complex", "mq1": "simple"}


class Example(TypedDict):
    conversation: str
    split: str
    source: str
    dialogue: list[Turn]
    reflection: str
    style: str | None
    talk: str | None


def verbatim_examples(conversations: Iterable[Conversation], source: str) -> Iterator[Example]:
    for conversation in conversations:
        for index, utterance in enumerate(conversation.utterances):
            context = conversation.utterances[max(0, index - CONTEXT_TURNS) : index]
            client = [earlier for earlier in context if earlier.speaker == "client" and words_of(earlier.text)]
            if utterance.speaker == "counselor" and utterance.code == "reflection" and client:
                yield Example(
                    conversation=conversation.id,
                    split=conversation.split,
                    source=source,
                    dialogue=[Turn(speaker=earlier.speaker, text=earlier.text) for earlier in context],
                    reflection=utterance.text,
                    style=utterance.style,
                    talk=client[-1].code or None,
                )


def is_whole_reflection(text: str) -> bool:
    """False for fragments, long summaries, questions, and turns in which the counselor speaks of themselves."""
    is_broken = re.search(r"\?|--|\w- |^-|[-—]$|\b(I|[Ww]e|me|us|Yeah|Okay)\b", text)
    return len(words_of(text)) in REFLECTION_WORDS and "you" in text.lower() and not is_broken


def clean_examples(conversations: Iterable[Conversation], source: str) -> Iterator[Example]:
    for conversation in conversations:
        if conversation.good_practice:
            joined = rejoin(conversation.utterances)
            tidied = [replace(utterance, text=remove_disfluencies(utterance.text) or "Mm-hmm.") for utterance in joined]
            for example in verbatim_examples([replace(conversation, utterances=tidied)], source):
                example["reflection"] = remove_openers(example["reflection"])
                if is_whole_reflection(example["reflection"]):
                    yield example


def pair_examples() -> Iterator[Example]:
    for row in read_pair():
        for column, style in PAIR_STYLES.items():
            if is_whole_reflection(row[column]):
                yield Example(
                    conversation=row["id"],
                    split=row["split"],
                    source="pair",
                    dialogue=[Turn(speaker="client", text=row["prompt"])],
                    reflection=row[column],
                    style=style,
                    talk=None,
                )


def written_examples() -> Iterator[Example]:
    for row in read_written():
        for style in ("complex", "simple"):
            yield Example(
                conversation=row["id"],
                split=row["split"],
                source="written",
                dialogue=row["dialogue"],
                reflection=row[style],
                style=style,
                talk=row["talk"],
            )


def build_examples(view: str = "clean", corpora: Sequence[str] = CORPORA) -> list[Example]:
    """`paper` is AnnoMI verbatim. `clean` is any of tidied AnnoMI, PAIR and our own corpus."""
    if view == "paper":
        return list(verbatim_examples(read_annomi(), "annomi"))
    readers = {
        "annomi": lambda: clean_examples(read_annomi(), "annomi"),
        "pair": pair_examples,
        "written": written_examples,
    }
    return [example for corpus in corpora for example in readers[corpus]()]
