"""bart-large in bf16: training beside `Seq2SeqTrainer`, generation beside `generate`, and the cost of the mask."""

import tempfile
from typing import Any

import torch
from transformers import Seq2SeqTrainer, Seq2SeqTrainingArguments

from kbart.hub.decoding import BeamSearch
from kbart.storage import read_json
from kbart.training.batches import chunks
from kbart.training.recipe import load_recipe
from kbart.training.run import train
from kbart.training.tasks import reflections

from .common import BEAMS, TOKENS, race, stock_generate

PLAIN = ("input_ids", "attention_mask", "decoder_input_ids", "labels")
TREE = ("branch_ids", "anchor_ids")


def compare(*overrides: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        recipe: Any = load_recipe("paper-large", [f"out={folder}/own", "epochs=1", "precision=bf16", *overrides])
        train(recipe)
        run, task = read_json(recipe.out / "run.json"), reflections.build(recipe)
        settings = Seq2SeqTrainingArguments(
            folder,
            per_device_train_batch_size=recipe.batch_size,
            num_train_epochs=1,
            bf16=True,
            use_cpu=not torch.cuda.is_available(),
            save_strategy="no",
            remove_unused_columns=False,
        )
        trainer = Seq2SeqTrainer(
            task.model,
            settings,
            lambda rows: {key: value for key, value in task.collate(rows).items() if key in PLAIN},
            task.train,
        )
        stock_speed = trainer.train().metrics["train_samples_per_second"]
    model = trainer.accelerator.unwrap_model(task.model, keep_fp32_wrapper=False).bfloat16().eval()
    engine = BeamSearch(model)

    def batches(size: int, keys: tuple[str, ...]) -> list[dict[str, Any]]:
        collated = (task.collate(list(rows)) for rows in chunks(task.train, size)[:12])
        return [{key: batch[key].to(model.device) for key in keys} for batch in collated]

    def step(batch: dict[str, Any]) -> None:
        loss = model(**batch).loss
        loss.backward()
        loss.item()  # waits for the GPU

    steps = {"with the mask": step, "plain BART": lambda batch: step({key: batch[key] for key in PLAIN})}
    searches = {
        "kbart": lambda inputs: engine.search(inputs, [model.config.bos_token_id], BEAMS, TOKENS, TOKENS),
        "generate": lambda inputs: stock_generate(model, inputs).tolist(),
    }
    own_speed = round(run["examples"]["train"] / run["training_seconds"], 1)
    return {
        "training, examples/s": {"kbart": own_speed, "Seq2SeqTrainer": stock_speed},
        "forward and backward, seconds": race(steps, batches(recipe.batch_size, PLAIN + TREE)),
        "one generation, seconds": race(searches, batches(1, PLAIN[:2] + TREE)),
    }


def measure() -> dict[str, Any]:
    if not torch.cuda.is_available():
        raise SystemExit("This benchmark needs a CUDA GPU.")
    return compare()
