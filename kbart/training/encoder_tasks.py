"""What the small encoders' tasks share: tagging spans, and classifying texts."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    DataCollatorWithPadding,
)

from ..hub.encoders import Encoder, encode_texts
from .recipe import Recipe
from .task import IGNORED, Row, Task, classification_loss

Tagged = tuple[str, list[tuple[int, int, str]]]  # a text and its (start, end, label) spans
Labelled = tuple[str, str | None, str]  # a text, maybe a reply to it, and a label
Measure = Callable[[Encoder], dict[str, Any]]


def precision_recall_f1(found: set[Any], true: set[Any]) -> dict[str, float]:
    hits = len(found & true)
    return {
        "precision": hits / max(1, len(found)),
        "recall": hits / max(1, len(true)),
        "f1": 2 * hits / max(1, len(found) + len(true)),
    }


def span_scores(tagger: Encoder, examples: Sequence[Tagged]) -> dict[str, float]:
    """A span counts only if both its ends and its label are right."""
    found = tagger.tag([text for text, _ in examples])
    return precision_recall_f1(
        {(number, *span[:3]) for number, spans in enumerate(found) for span in spans},
        {(number, *span) for number, (_, spans) in enumerate(examples) for span in spans},
    )


def tagging_rows(examples: Sequence[Tagged], tokenizer: Any, labels: list[str]) -> list[Row]:
    encoding = encode_texts(tokenizer, [text for text, _ in examples], return_offsets_mapping=True)
    rows = []
    for number, (_, spans) in enumerate(examples):
        words, tags = encoding.word_ids(number), []
        for at, (start, _) in enumerate(encoding.offset_mapping[number]):
            inside = (
                f"{'B' if start == first else 'I'}-{label}" for first, end, label in spans if first <= start < end
            )
            tags.append(IGNORED if words[at] in (None, words[at - 1]) else labels.index(next(inside, "O")))
        rows.append({"input_ids": encoding.input_ids[number], "labels": tags})
    return rows


def classification_rows(examples: Sequence[Labelled], tokenizer: Any, labels: list[str]) -> list[Row]:
    texts, replies, names = zip(*examples, strict=True)
    encoding = encode_texts(tokenizer, texts, None if replies[0] is None else replies)
    return [
        {**{key: values[number] for key, values in encoding.items()}, "labels": labels.index(name)}
        for number, name in enumerate(names)
    ]


def encoder_task(
    recipe: Recipe, labels: Sequence[str], train: Sequence[Any], validation: Sequence[Any], measure: Measure, tags: bool
) -> Task:
    names = ["O", *(f"{position}-{label}" for label in labels for position in "BI")] if tags else list(labels)
    rows: Any = tagging_rows if tags else classification_rows
    tokenizer = AutoTokenizer.from_pretrained(recipe.backbone, revision=recipe.revision)
    model = AutoModelForTokenClassification.from_pretrained(
        recipe.backbone,
        revision=recipe.revision,
        id2label=dict(enumerate(names)),
        label2id={name: index for index, name in enumerate(names)},
        attention_probs_dropout_prob=0.0,
        hidden_dropout_prob=recipe.dropout,
        ignore_mismatched_sizes=True,  # a backbone may come with a head of its own
    )

    def save(trained: Any, folder: Path) -> None:
        trained.save_pretrained(folder)
        tokenizer.save_pretrained(folder)

    return Task(
        model=model,
        train=rows(train, tokenizer, names),
        validation=rows(validation, tokenizer, names),
        collate=DataCollatorForTokenClassification(tokenizer) if tags else DataCollatorWithPadding(tokenizer),
        loss=classification_loss,
        save=save,
        measure=lambda folder: measure(Encoder(AutoModelForTokenClassification.from_pretrained(folder), tokenizer)),
    )
