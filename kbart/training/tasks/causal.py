"""The causal classifier: whether a sentence states a cause and an effect (SemEval-2010 Task 8)."""

import random
import re

from ...hub.encoders import Encoder
from ...mining.causal import CAUSAL_THRESHOLD
from ...sources import fetch
from ..encoder_tasks import Labelled, encoder_task, precision_recall_f1
from ..recipe import Recipe
from ..task import Task

VALIDATION_SENTENCES = 800


class Settings(Recipe):
    pass


def read_semeval(name: str) -> list[Labelled]:
    entries = re.findall(r'^\d+\t"(.*)"\s*\n(\S+)', fetch(f"semeval2010/{name}").read_text(encoding="utf-8"), re.M)
    return [
        (re.sub(r"</?e[12]>", "", sentence), None, "causal" if relation.startswith("Cause-Effect") else "other")
        for sentence, relation in entries
    ]


def scores(classifier: Encoder, examples: list[Labelled]) -> dict[str, float]:
    found = classifier.classify([text for text, *_ in examples])
    return precision_recall_f1(
        {number for number, row in enumerate(found) if row["causal"] > CAUSAL_THRESHOLD},
        {number for number, (*_, label) in enumerate(examples) if label == "causal"},
    )


def build(recipe: Settings) -> Task:
    examples = read_semeval("TRAIN_FILE.TXT")
    random.Random(0).shuffle(examples)
    validation, train = examples[:VALIDATION_SENTENCES], examples[VALIDATION_SENTENCES:]
    return encoder_task(
        recipe,
        labels=("other", "causal"),
        train=train,
        validation=validation,
        measure=lambda classifier: {
            "validation": scores(classifier, validation),
            "test": scores(classifier, read_semeval("TEST_FILE_FULL.TXT")),
        },
        tags=False,
    )
