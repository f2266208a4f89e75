"""Examples: a reflection with the five turns before it (section 4.1 of the paper)."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypedDict

from ..hub.turns import CONTEXT_TURNS, Turn, as_turns, words_of
from .corpora import CORPUS, Conversation, read_annomi, read_pair, read_rows, read_written
from .speech import Utterance, rejoin, remove_disfluencies, remove_openers

VIEWS = ("clean", "paper")
CORPORA = ("annomi", "pair", "written", "answered")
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


def tidied(utterances: list[Utterance]) -> list[Utterance]:
    return [replace(one, text=remove_disfluencies(one.text) or "Mm-hmm.") for one in rejoin(utterances)]


def clean_examples(conversations: Iterable[Conversation], source: str) -> Iterator[Example]:
    for conversation in conversations:
        if conversation.good_practice:
            clean = replace(conversation, utterances=tidied(conversation.utterances))
            for example in verbatim_examples([clean], source):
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


def answered_rows() -> Iterator[dict[str, Any]]:
    """Real client turns with our model-written reflections, which are stored without them, by their place."""
    answers = {row["id"]: row for row in read_rows(CORPUS / "answers.tsv")}
    for conversation in read_annomi():
        for index, utterance in enumerate(conversation.utterances):
            if answer := answers.get(f"{conversation.id}-{index}"):
                context = tidied(conversation.utterances[: index + 1])[-CONTEXT_TURNS:]
                place = {"id": conversation.id, "split": conversation.split, "talk": utterance.code}
                yield {**answer, **place, "dialogue": [Turn(speaker=one.speaker, text=one.text) for one in context]}
    for row in read_pair():
        if answer := answers.get(row["id"]):
            yield {**answer, "split": row["split"], "talk": None, "dialogue": as_turns(row["prompt"])}


def written_examples(rows: Iterable[dict[str, Any]], source: str) -> Iterator[Example]:
    for row in rows:
        for style in ("complex", "simple"):
            yield Example(
                conversation=row["id"],
                split=row["split"],
                source=source,
                dialogue=row["dialogue"],
                reflection=row[style],
                style=style,
                talk=row["talk"],
            )


def build_examples(view: str = "clean", corpora: Sequence[str] = CORPORA) -> list[Example]:
    """`paper` is AnnoMI verbatim. `clean` is any of tidied AnnoMI, PAIR, our corpus and our answers."""
    if view == "paper":
        return list(verbatim_examples(read_annomi(), "annomi"))
    readers = {
        "annomi": lambda: clean_examples(read_annomi(), "annomi"),
        "pair": pair_examples,
        "written": lambda: written_examples(read_written(), "written"),
        "answered": lambda: written_examples(answered_rows(), "answered"),
    }
    return [example for corpus in corpora for example in readers[corpus]()]
