"""The causal classifier: whether a sentence states a cause and an effect (SemEval-2010 Task 8)."""

import random
import re

from ...dialogue.corpora import CORPUS, read_rows
from ...hub.encoders import Encoder
from ...mining.causal import CAUSAL_THRESHOLD
from ...mining.library import Library, public_pages
from ...mining.sentences import page_sentences
from ...sources import fetch
from ...storage import fingerprint
from ..encoder_tasks import Labelled, encoder_task, precision_recall_f1
from ..recipe import Recipe
from ..task import Task

VALIDATION_SENTENCES = 800


class Settings(Recipe):
    health_sentences: bool = True  # false is the paper's: SemEval alone


def read_semeval(name: str) -> list[Labelled]:
    entries = re.findall(r'^\d+\t"(.*)"\s*\n(\S+)', fetch(f"semeval2010/{name}").read_text(encoding="utf-8"), re.M)
    return [
        (re.sub(r"</?e[12]>", "", sentence), None, "causal" if relation.startswith("Cause-Effect") else "other")
        for sentence, relation in entries
    ]


def read_health_sentences() -> list[Labelled]:
    """Model-labelled sentences of the default library, which we store by their hashes.

    SemEval has next to nothing on risks and prevention, or on fragments that only look causal.
    """
    labels = {row["sentence"]: row["label"] for row in read_rows(CORPUS / "causal" / "labels.tsv")}
    sentences = dict.fromkeys(
        sentence for page in Library(public_pages()).pages.values() for sentence in page_sentences(page.text)
    )
    return [(sentence, None, labels[key]) for sentence in sentences if (key := fingerprint(sentence)) in labels]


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
    health = read_health_sentences() if recipe.health_sentences else []
    held_out = health[::8]
    train += 2 * [example for number, example in enumerate(health) if number % 8]
    return encoder_task(
        recipe,
        labels=("other", "causal"),
        train=train,
        validation=validation + held_out,
        measure=lambda classifier: {
            "validation": scores(classifier, validation),
            "health_validation": scores(classifier, held_out),
            "test": scores(classifier, read_semeval("TEST_FILE_FULL.TXT")),
        },
        tags=False,
    )
