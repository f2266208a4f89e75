"""K-BART again: it learns to find its usable candidates likelier than those that a judge rejected."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import softplus

from ...dialogue.corpora import read_judged
from ...hub.pipeline_kbart import BEAMS_PER_STYLE
from ...hub.processing_kbart import IGNORED, STYLES, KBartProcessor
from ..task import Row, Task, token_losses
from . import reflections

SHARPNESS = 8.0  # candidates differ by only a tenth or two in mean loss
IMITATION = 0.5
COMPLEX_GRADE = 1.5

Settings = reflections.Settings


def grade(candidate: Mapping[str, str]) -> float:
    if candidate["verdict"] == "C" and candidate["style"] == "complex":
        return COMPLEX_GRADE
    return float(candidate["verdict"] in ("S", "C"))


def rivals_of(case: Mapping[str, Any]) -> list[dict[str, str]]:
    """A repair takes the place of the least likely candidate of its style."""
    repairs = [{**one, "verdict": one["style"][0].upper()} for one in case["repairs"]]
    found = repairs + case["candidates"]
    return [one for style in STYLES for one in [one for one in found if one["style"] == style][:BEAMS_PER_STYLE]]


def make_rows(split: str, recipe: Settings, processor: KBartProcessor) -> list[Row]:
    cases = [case for case in read_judged() if case["split"] == split][: recipe.limit]
    return [
        {
            **processor(case["dialogue"], knowledge),
            "targets": [processor.target(one["text"], one["style"]) for one in rivals_of(case)],
            "grades": list(map(grade, rivals_of(case))),
        }
        for case, knowledge in zip(cases, reflections.find_knowledge(cases, recipe), strict=True)
    ]


def preference_loss(model: Any, batch: Mapping[str, Tensor]) -> Tensor:
    """A logistic loss on each pair of a dialogue's candidates, and the ordinary loss on the usable ones."""
    grades, contexts, scored = batch["grades"], batch["context_index"], batch["labels"] != IGNORED
    losses = token_losses(model, {key: value for key, value in batch.items() if key != "grades"})
    lengths = scored.sum(dim=1)
    means = losses.new_zeros(scored.shape).masked_scatter(scored, losses).sum(dim=1) / lengths
    rivals = contexts[:, None] == contexts
    leads = (grades[:, None] - grades).clamp_min(0) * rivals
    ranking = (leads * softplus(SHARPNESS * (means[:, None] - means))).sum(dim=1) / rivals.sum(dim=1)
    # The loop divides by the number of labels.
    return lengths.float().mean() * (ranking + IMITATION * means * (grades > 0)).sum()


def build(recipe: Settings) -> Task:
    processor = reflections.load_processor(recipe)
    train, validation = (make_rows(split, recipe, processor) for split in ("train", "validation"))
    task = reflections.kbart_task(recipe, processor, train, validation, styled=True)

    def collate(rows: list[Row]) -> dict[str, Tensor]:
        return {**task.collate(rows), "grades": torch.tensor([one for row in rows for one in row["grades"]])}

    return replace(task, collate=collate, loss=preference_loss)
