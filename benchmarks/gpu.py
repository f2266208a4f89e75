"""A model of bart-large's size in bf16: training beside `Seq2SeqTrainer`, generation beside `generate`, and the cost of
the mask. The weights are random, as speed does not depend on them."""

import tempfile
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer, BartConfig, BartForConditionalGeneration, Seq2SeqTrainingArguments
from transformers import Seq2SeqTrainer as StockTrainer

from kbart.hub.decoding import BeamSearch
from kbart.sources import REVISIONS
from kbart.training.batches import chunks
from kbart.training.loop import Loop
from kbart.training.recipe import load_recipe
from kbart.training.run import choose_trainable, make_accelerator
from kbart.training.tasks import reflections

from .common import BEAMS, TOKENS, race, seconds, stock_generate

PLAIN = ("input_ids", "attention_mask", "decoder_input_ids", "labels")
TREE = ("branch_ids", "anchor_ids")
TOKENIZER = "facebook/bart-base"
BATCH_SIZES = (16, 128)


def training_speeds(recipe: Any) -> dict[str, float]:
    """Examples a second, over the recipe's epochs and without validation, after a pass that warms the kernels up."""
    task, accelerator = reflections.build(recipe), make_accelerator(recipe)
    task.model = choose_trainable(task.model, recipe, accelerator)
    loop = Loop(task, recipe, accelerator)
    own = min(seconds(lambda: [loop.step(index) for index in range(len(loop.plan))]) for _ in range(2))
    settings = Seq2SeqTrainingArguments(
        recipe.out,
        per_device_train_batch_size=recipe.batch_size,
        num_train_epochs=recipe.epochs,
        bf16=True,
        save_strategy="no",
        remove_unused_columns=False,
        disable_tqdm=True,
    )
    trainer = StockTrainer(
        BartForConditionalGeneration.from_pretrained(recipe.backbone),
        settings,
        lambda rows: {key: value for key, value in task.collate(rows).items() if key in PLAIN},
        task.train,
    )
    stock, examples = min(seconds(trainer.train) for _ in range(2)), recipe.epochs * len(task.train)
    return {"kbart": round(examples / own), "Seq2SeqTrainer": round(examples / stock)}


def model_speeds(recipe: Any) -> dict[str, Any]:
    task = reflections.build(recipe)
    model = task.model.to("cuda", torch.bfloat16).eval()
    engine = BeamSearch(model)

    def batches(size: int, keys: tuple[str, ...]) -> list[dict[str, Any]]:
        collated = (task.collate(list(rows)) for rows in chunks(task.train, size)[:20])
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
    return {
        "forward and backward, seconds": race(steps, batches(recipe.batch_size, PLAIN + TREE)),
        "one generation, seconds": race(searches, batches(1, PLAIN[:2] + TREE)),
    }


def measure() -> dict[str, Any]:
    if not torch.cuda.is_available():
        raise SystemExit("This benchmark needs a CUDA GPU.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        BartForConditionalGeneration(BartConfig()).save_pretrained(folder)  # the defaults are bart-large's
        AutoTokenizer.from_pretrained(TOKENIZER, revision=REVISIONS[TOKENIZER]).save_pretrained(folder)
        shared = [f"backbone={folder}", f"out={folder}/run", "epochs=2", "precision=bf16", "knowledge={none: 1}"]
        recipes = {size: load_recipe("paper-large", [*shared, f"batch_size={size}"]) for size in BATCH_SIZES}
        return {
            **{f"training in batches of {size}, examples/s": training_speeds(own) for size, own in recipes.items()},
            **model_speeds(recipes[BATCH_SIZES[0]]),
        }
