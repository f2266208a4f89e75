"""The change-talk classifier, which tells a review where a reflection was missed."""

from typing import Any

from ...coaching.change_talk import MIN_WORDS, find_change_talk
from ...dialogue.corpora import read_annomi, read_written
from ...dialogue.speech import remove_disfluencies
from ...hub.encoders import Encoder
from ..encoder_tasks import Labelled, encoder_task, precision_recall_f1
from ..recipe import Recipe
from ..task import Task


class Settings(Recipe):
    pass


def annomi_examples(split: str) -> list[Labelled]:
    turns = (turn for conversation in read_annomi() if conversation.split == split for turn in conversation.utterances)
    cleaned = [(remove_disfluencies(turn.text), turn.code) for turn in turns if turn.speaker == "client"]
    return [
        (text, None, "change" if code == "change" else "other")
        for text, code in cleaned
        if len(text.split()) >= MIN_WORDS
    ]


def measure(classifier: Encoder) -> dict[str, Any]:
    figures = {}
    for split in ("validation", "test"):
        texts, _, labels = zip(*annomi_examples(split), strict=True)
        found = {number for number, is_change in enumerate(find_change_talk(texts, classifier)) if is_change}
        figures[split] = precision_recall_f1(
            found, {number for number, label in enumerate(labels) if label == "change"}
        )
    return figures


def build(recipe: Settings) -> Task:
    written: list[Labelled] = [
        (row["dialogue"][-1]["text"], None, "change" if row["talk"] in ("change", "ambivalent") else "other")
        for row in read_written()
        if row["split"] == "train"
    ]
    train = annomi_examples("train") + written[::2]
    return encoder_task(recipe, ("other", "change"), train, annomi_examples("validation"), measure, tags=False)
