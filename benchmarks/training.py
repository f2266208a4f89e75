"""One epoch of full fine-tuning on the `paper` view, beside a stock loop with the same batch size and learning rate."""

import random
import tempfile
import time
from typing import Any

import torch
from transformers import BartForConditionalGeneration, get_linear_schedule_with_warmup

from kbart.hub.hardware import has_fast_bf16
from kbart.storage import read_json
from kbart.training.batches import chunks
from kbart.training.loop import count_labels
from kbart.training.recipe import load_recipe
from kbart.training.run import train
from kbart.training.tasks import reflections

FULL_FINE_TUNING = ["lora_rank=0", "dropout=0.1", "learning_rate=5.0e-5"]
BF16 = has_fast_bf16(torch.device("cpu"))  # elsewhere it would slow the stock loop down


def stock_loop(recipe: Any) -> dict[str, float]:
    task = reflections.build(recipe)
    model = BartForConditionalGeneration.from_pretrained(recipe.backbone, revision=recipe.revision).train()
    batches = chunks(random.Random(0).sample(task.train, len(task.train)), recipe.batch_size)
    optimizer = torch.optim.AdamW(model.parameters(), recipe.learning_rate)
    schedule = get_linear_schedule_with_warmup(optimizer, int(recipe.warmup * len(batches)), len(batches))

    def loss_of(batch: Any) -> Any:
        with torch.autocast("cpu", torch.bfloat16, enabled=BF16):
            return model(
                **{key: batch[key] for key in ("input_ids", "attention_mask", "decoder_input_ids", "labels")}
            ).loss

    started = time.perf_counter()
    for rows in batches:
        loss_of(task.collate(list(rows))).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    speed = len(task.train) / (time.perf_counter() - started)
    model.eval().requires_grad_(False)
    held_out = [task.collate([row]) for row in task.validation]
    loss = sum(loss_of(batch).item() * count_labels(batch) for batch in held_out) / sum(map(count_labels, held_out))
    return {"examples/s": round(speed, 2), "validation loss": round(loss, 3)}


def measure() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        recipe = load_recipe("paper-base", [f"out={folder}", *FULL_FINE_TUNING, "knowledge={none: 1}"])
        stock = stock_loop(recipe)  # first, as `train` changes the allocator's settings
        train(recipe)
        run = read_json(recipe.out / "run.json")
    speed = run["examples"]["train"] / run["training_seconds"]
    own = {"examples/s": round(speed, 2), "validation loss": round(run["validation"][-1]["loss"], 3)}
    return {"kbart": own, f"stock {'bf16' if BF16 else 'fp32'} loop": stock}
