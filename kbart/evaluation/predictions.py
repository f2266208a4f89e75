"""Predictions to evaluate: read from a file, or made by a model with one decoding setting."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from ..files import read_text
from ..hub.decoding import BeamSearch
from ..hub.turns import as_turns
from ..loading import load_model, model_source
from ..storage import read_json
from ..training.batches import chunks
from ..training.loop import count_labels
from ..training.recipe import load_recipe, make_recipe
from ..training.task import decoder_loss
from ..training.tasks.reflections import collate, find_knowledge, load_examples

BEAMS, MIN_TOKENS, MAX_TOKENS = 4, 8, 48
BATCH_SIZE = 16
Prediction = dict[str, Any]


def read_predictions(path: Path) -> list[Prediction]:
    rows = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        try:
            if line.strip():
                row = json.loads(line)
                if not isinstance(row, dict) or not all(
                    isinstance(row.get(key), str) for key in ("prediction", "reference")
                ):
                    raise ValueError("It needs a `prediction` and a `reference`, both strings.")
                texts = {key: " ".join(row[key].split()) for key in ("prediction", "reference")}
                rows.append({**row, **texts, "dialogue": as_turns(row.get("dialogue") or [])})
        except ValueError as error:
            reason = "It is not valid JSON." if isinstance(error, json.JSONDecodeError) else error
            raise ValueError(f"Line {number} of {path.name}: {reason}") from error
    if not rows:
        raise ValueError(f"{path.name} holds no predictions.")
    return rows


def settings_for(model: str | None, overrides: Sequence[str]) -> Any:
    """The data and knowledge of the run that made the model, or else those of the paper's experiment."""
    run = Path(model_source(model)).parent / "run.json" if model else None
    if run and run.exists():
        experts = ["annomi", "pair"]  # our own reflections have no test split
        return make_recipe(
            {**read_json(run)["recipe"], "corpora": experts, "limit": None, "out": run.parent}, overrides
        )
    return load_recipe("paper-base", overrides)


def brief(item: dict[str, Any]) -> dict[str, str]:
    return {key: item[key] for key in ("text", "tail") if key in item} | {"source": item.get("kb", item["source"])}


@torch.inference_mode()
def predict(model_name: str | Path | None, recipe: Any, split: str) -> list[Prediction]:
    """K-BART alone, in full precision and without the pipeline's ranking."""
    model, processor = load_model(model_name)
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    examples = [example for example in load_examples(recipe) if example["split"] == split][: recipe.limit]
    if not examples:
        raise ValueError(f"The {split} split is empty.")
    trees = [
        processor.tree(one["dialogue"], own)
        for one, own in zip(examples, find_knowledge(examples, recipe), strict=True)
    ]
    engine, rows = BeamSearch(model, exact=True), {}
    for indices in chunks(sorted(range(len(trees)), key=lambda at: len(trees[at].input_ids)), BATCH_SIZE):
        encoded = engine.encode(processor.collate([vars(trees[at]) for at in indices]))
        searches = engine.search(encoded, [processor.style_token_id(None)], BEAMS, MAX_TOKENS, MIN_TOKENS)
        for at, states, search in zip(indices, encoded.states, searches, strict=True):
            example = examples[at]
            target = processor.target(example["reflection"], example["style"] if model.config.trained_styles else None)
            batch = collate([{**vars(trees[at]), "targets": [target]}], processor, model.config.decoder_start_token_id)
            batch = {key: value.to(model.device) for key, value in batch.items()}
            rows[at] = {
                "prediction": processor.tokenizer.decode(search[0][0].ids, skip_special_tokens=True).strip(),
                "reference": example["reflection"],
                "dialogue": example["dialogue"],
                "conversation": example["conversation"],
                "knowledge": [brief(item) for item in trees[at].knowledge],
                "loss": decoder_loss(model, states[None, : len(trees[at].input_ids)], batch).item(),
                "tokens": count_labels(batch),
            }
    return [rows[at] for at in sorted(rows)]
