"""The reflection scorer: our corpus, PAIR and AnnoMI, with replies spoiled in the ways that models and trainees do."""

import random
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...dialogue.corpora import CORPUS, read_annomi, read_pair, read_rows, read_written, split_by_text
from ...dialogue.examples import PAIR_STYLES
from ...dialogue.speech import is_backchannel, rejoin, remove_disfluencies
from ...hub.encoders import Encoder
from ...hub.scoring import LABELS, SWAPPED_PERSON, context_text
from ...hub.turns import Turn, as_turns, words_of
from ..encoder_tasks import Labelled, encoder_task
from ..recipe import Recipe
from ..scorer_figures import measure_scorer
from ..task import Task

REFLECTION_COLUMNS = ("simple", "complex", "free_simple", "free_complex")
ANNOMI_LABELS = {"question": "question", "therapist_input": "advice", "other": "self"}


class Settings(Recipe):
    dialogues: int = 2500  # of our corpus, each of which gives a reflection or two and a spoiled reply


def labelled(dialogue: Any, reply: str, label: str) -> Labelled:
    return context_text(as_turns(dialogue)), reply, label


def written_examples(split: str, count: int, generator: random.Random) -> Iterator[Labelled]:
    rows, by_topic = [row for row in read_written() if row["split"] == split], defaultdict(list)
    for row in rows:
        by_topic[row["id"].rpartition("-")[0]].append(row)
    for row in generator.sample(rows, min(count, len(rows))):
        dialogue, said, draw = row["dialogue"], row["dialogue"][-1]["text"], generator.random()
        style = generator.choice([column for column in REFLECTION_COLUMNS if column in row])
        yield labelled(dialogue, row[style], style.removeprefix("free_"))
        other = generator.choice(by_topic[row["id"].rpartition("-")[0]])
        if draw < 0.5 and other is not row:
            yield labelled(dialogue, other[style], "astray")
        elif draw < 0.56:
            parroted = " ".join(SWAPPED_PERSON.get(word.lower(), word) for word in said.split()[:25])
            yield labelled(dialogue, parroted, "copy")
        elif draw < 0.62 and row[style].startswith("You "):
            yield labelled(
                dialogue, row[style].replace("You ", "I ").replace("your ", "my ").replace("you ", "I "), "self"
            )
    for row in read_rows(CORPUS / "replies" / "not-reflections.tsv"):
        if split_by_text(row["client"]) == split:
            yield labelled(row["client"], row["reply"], row["label"])


def pair_examples(split: str, generator: random.Random) -> Iterator[Labelled]:
    rows = [row for row in read_pair() if row["split"] == split]
    for row in rows:
        for column, style in PAIR_STYLES.items():
            yield labelled(row["prompt"], row[column], style)
        for reply in (row[f"lq{number}"] for number in range(1, 6)):  # PAIR says only that these are not reflections
            yield labelled(row["prompt"], reply, "question" if reply.endswith("?") else "advice")
        other = generator.choice([other for other in rows if other is not row] or rows)
        yield labelled(row["prompt"], other[generator.choice(["hq1", "mq1"])], "astray")


def annomi_examples(split: str) -> Iterator[Labelled]:
    for conversation in read_annomi():
        turns: list[Turn] = []
        for utterance in rejoin(conversation.utterances) if conversation.split == split else ():
            text = remove_disfluencies(utterance.text)
            label = utterance.style if utterance.code == "reflection" else ANNOMI_LABELS.get(utterance.code)
            has_context = turns and words_of(turns[-1]["text"])
            if (
                utterance.speaker == "counselor"
                and label
                and has_context
                and not is_backchannel(text)
                and len(text) < 300
            ):
                yield labelled(turns[-3:], text, label)
            turns.append(Turn(speaker=utterance.speaker, text=text))


def measure(classifier: Encoder) -> dict[str, Any]:
    return {split: measure_scorer(classifier, split) for split in ("validation", "test")}


def build(recipe: Settings) -> Task:
    generator = random.Random(recipe.seed)
    train, validation = (
        [
            *written_examples(split, recipe.dialogues, generator),
            *pair_examples(split, generator),
            *annomi_examples(split),
        ]
        for split in ("train", "validation")
    )
    generator.shuffle(train)
    return encoder_task(recipe, list(LABELS), train, validation, measure, tags=False)
