"""The reflection scorer: our corpus, PAIR and AnnoMI, with spoiled replies and K-BART's own judged candidates."""

import random
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import NonNegativeInt

from ...dialogue.corpora import CORPUS, read_annomi, read_judged, read_pair, read_rows, read_written, split_by_text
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
VERDICT_LABELS = {"S": "simple", "C": "complex", "N": "copy", "P": "self"}  # any other fault is "astray"


class Settings(Recipe):
    dialogues: int = 2500  # of our corpus, each of which gives a reflection or two and a spoiled reply
    at_most: dict[Literal["written", "judged", "pair", "annomi", "mismatched"], NonNegativeInt] = {}  # examples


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


def judged_examples(split: str) -> Iterator[Labelled]:
    for row in read_judged():
        for candidate in row["candidates"] if row["split"] == split else ():
            yield labelled(row["dialogue"], candidate["text"], VERDICT_LABELS.get(candidate["verdict"], "astray"))


def pair_examples(split: str, generator: random.Random) -> Iterator[Labelled]:
    rows = [row for row in read_pair() if row["split"] == split]
    for row in rows:
        for column, style in PAIR_STYLES.items():
            yield labelled(row["prompt"], row[column], style)
        for reply in (row[f"lq{number}"] for number in range(1, 6)):  # PAIR says only that these are not reflections
            yield labelled(row["prompt"], reply, "question" if reply.endswith("?") else "advice")
        other = generator.choice([other for other in rows if other is not row] or rows)
        yield labelled(row["prompt"], other[generator.choice(["hq1", "mq1"])], "astray")


def mismatched_examples(split: str, generator: random.Random) -> Iterator[Labelled]:
    """Good reflections of the wrong prompt, which only a look at the prompt can tell from the right ones."""
    rows = [row for row in read_pair() if row["split"] == split]
    for row in rows:
        for column in PAIR_STYLES:
            if (other := generator.choice(rows)) is not row:
                yield labelled(row["prompt"], other[column], "astray")
                yield labelled(other["prompt"], other[column], PAIR_STYLES[column])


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


def examples_of(split: str, recipe: Settings) -> list[Labelled]:
    generator, found = random.Random(recipe.seed), []
    sources: dict[Any, Iterator[Labelled]] = {
        "written": written_examples(split, recipe.dialogues, generator),
        "judged": judged_examples(split),
        "pair": pair_examples(split, generator),
        "annomi": annomi_examples(split),
        "mismatched": mismatched_examples(split, generator),
    }
    for name, source in sources.items():
        examples = list(source)
        found += generator.sample(examples, min(len(examples), recipe.at_most.get(name, len(examples))))
    return found


def build(recipe: Settings) -> Task:
    train, validation = (examples_of(split, recipe) for split in ("train", "validation"))
    random.Random(recipe.seed).shuffle(train)
    return encoder_task(recipe, list(LABELS), train, validation, measure, tags=False)
