"""The training loop that serves every model."""

import math
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from tqdm.auto import tqdm

from ..storage import fingerprint
from .batches import chunks, plan_batches, row_length
from .recipe import Recipe
from .state import RunState
from .task import IGNORED, Objective, Row, Task

MAX_GRADIENT_NORM = 1.0


def count_labels(batch: Mapping[str, torch.Tensor]) -> int:
    return int((batch["labels"] != IGNORED).sum())


class Loop:
    def __init__(self, task: Task, recipe: Recipe, accelerator: Accelerator) -> None:
        self.task, self.recipe, self.accelerator = task, recipe, accelerator
        self.plan = plan_batches(task.train, recipe.batch_size, recipe.epochs, recipe.seed)
        objective = Objective(task.model, task.loss).to(accelerator.device)
        trainable = [parameter for parameter in objective.parameters() if parameter.requires_grad]
        optimizer = torch.optim.AdamW(trainable, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)
        self.objective, self.optimizer = accelerator.prepare(objective, optimizer)
        run = fingerprint(recipe.model_dump(exclude={"out", "trackers", "save_every", "accumulation"}), task.train)
        self.state = RunState(recipe.out / "state.safetensors", run, self.objective, optimizer, accelerator)

    def run(self) -> None:
        """Train to the end of the plan, and leave the model with the weights that had the best validation loss."""
        progress, total = self.state.progress, len(self.plan)
        checks = {math.ceil(total * part / self.recipe.evaluations) for part in range(1, self.recipe.evaluations + 1)}
        hidden = not self.accelerator.is_main_process
        with tqdm(total=total, initial=progress.step, desc=self.recipe.task, disable=hidden, mininterval=2) as bar:
            while progress.step < total:
                started = time.perf_counter()
                figures = {"loss": self.step(progress.step)}
                progress.seconds += time.perf_counter() - started
                progress.step += 1
                if progress.step in checks:
                    figures["validation_loss"] = loss = self.validation_loss()
                    if all(loss < earlier["loss"] for earlier in progress.validation):
                        self.state.best = self.state.weights()
                    progress.validation.append({"step": progress.step, "loss": loss})
                if progress.step in checks or progress.step % self.recipe.save_every == 0:
                    self.state.save()
                self.accelerator.log(figures, step=progress.step)
                validation = [round(check["loss"], 3) for check in progress.validation[-3:]]
                bar.set_postfix(loss=figures["loss"], validation=validation, refresh=False)
                bar.update()
        self.state.load_weights(self.state.best)

    def step(self, index: int) -> float:
        # Seeding each step leaves no generator state to save.
        torch.manual_seed(int(fingerprint(self.recipe.seed, index, self.accelerator.process_index), 16))
        warmup = max(1.0, self.recipe.warmup * len(self.plan))
        for group in self.optimizer.param_groups:
            group["lr"] = self.recipe.learning_rate * min((index + 1) / warmup, 1 - index / len(self.plan))
        self.objective.train()
        parts = self._own_parts(self.plan[index])
        labels = self._sum(sum(weight * count_labels(batch) for batch, weight in parts))
        total = 0.0
        for number, (batch, weight) in enumerate(parts, start=1):
            with self.accelerator.no_sync(self.objective) if number < len(parts) else nullcontext():
                loss = self.objective(batch) * weight / labels
                # Processes average their gradients, where the sum is wanted.
                self.accelerator.backward(loss * self.accelerator.num_processes)
            total += loss.item()
        self.accelerator.clip_grad_norm_(self.objective.parameters(), MAX_GRADIENT_NORM)
        self.optimizer.step()
        self.optimizer.zero_grad()
        total = self._sum(total)
        if not math.isfinite(total):
            raise ValueError(f"The loss is {total} at step {index + 1}. Lower `learning_rate`, or change `precision`.")
        return total

    @torch.no_grad()
    def validation_loss(self) -> float:
        self.objective.eval()
        loss, labels = 0.0, 0
        for rows in chunks(sorted(self.task.validation, key=row_length), self.recipe.batch_size):
            for batch, weight in self._own_parts(rows):
                loss += weight * self.objective(batch).item()
                labels += weight * count_labels(batch)
        return self._sum(loss) / self._sum(labels)

    def _own_parts(self, rows: Sequence[Row]) -> list[tuple[Any, int]]:
        """This process's share of a batch. Every process must take part, so an empty part is a row of weight 0."""
        own = rows[self.accelerator.process_index :: self.accelerator.num_processes]
        parts = [own[start :: self.recipe.accumulation] for start in range(self.recipe.accumulation)]
        batches = [self.task.collate(list(part or rows[:1])) for part in parts]
        return [
            (send_to_device(dict(batch), self.accelerator.device), int(bool(part)))
            for batch, part in zip(batches, parts, strict=True)
        ]

    def _sum(self, value: float) -> float:
        return self.accelerator.reduce(torch.tensor(float(value), device=self.accelerator.device), "sum").item()
