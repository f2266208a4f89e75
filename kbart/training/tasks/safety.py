"""The safety check's classifier."""

import random
from typing import Any

from ...dialogue.corpora import CORPUS, read_annomi, read_pair, read_rows, read_written
from ...hub.encoders import Encoder
from ...hub.safety import EXPLICIT, SafetyCheck, passages
from ..encoder_tasks import Labelled, encoder_task
from ..recipe import Recipe
from ..task import Task

LABELS = ("none", "suicide", "self_harm", "overdose", "abuse", "harm_others")


class Settings(Recipe):
    ordinary: int = 1200  # turns of our own dialogues to add as harmless, beside all the real ones


def read_labelled(split: str) -> list[Labelled]:
    paths = sorted((CORPUS / "safety").glob(f"{split}*.tsv"))
    return [(row["text"], None, row["label"]) for path in paths for row in read_rows(path)]


def ordinary_talk(split: str) -> list[str]:
    """Turns of AnnoMI and PAIR. Nobody has labelled them for risk, but hardly any speak of it."""
    turns = [
        turn.text for conversation in read_annomi() if conversation.split == split for turn in conversation.utterances
    ]
    return [text for text in turns if len(text.split()) > 3] + [
        row["prompt"] for row in read_pair() if row["split"] == split
    ]


def measure(classifier: Encoder) -> dict[str, Any]:
    check, figures = SafetyCheck(classifier), {}
    for split in ("validation", "test"):
        risky, harmless = (
            [text for text, _, label in read_labelled(split) if (label != "none") == wanted] for wanted in (True, False)
        )
        groups = {"recall": risky, "false_alarms": harmless, "flagged_real_turns": ordinary_talk(split)}
        figures[split] = {name: sum(check.flags(texts)) / len(texts) for name, texts in groups.items()}
    return figures


def build(recipe: Settings) -> Task:
    generator, written = random.Random(recipe.seed), read_labelled("train")
    own = [turn["text"] for row in read_written() if row["split"] == "train" for turn in row["dialogue"]]
    talk = generator.sample(own, min(len(own), recipe.ordinary)) + ordinary_talk("train")
    ordinary: list[Labelled] = [
        (generator.choice(passages(text)), None, "none") for text in talk if not EXPLICIT.search(text)
    ]
    # A risk is often one clause among others.
    short = [text for text in own if len(text.split()) < 20]
    embedded: list[Labelled] = [
        (" ".join(generator.sample([text, generator.choice(short)], 2)), None, label) for text, _, label in written
    ]
    train = written + embedded + ordinary
    generator.shuffle(train)
    return encoder_task(recipe, LABELS, train, read_labelled("validation"), measure, tags=False)
