"""Recipes: YAML files that say what to train and how, with `key=value` overrides."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError

from ..sources import REVISIONS
from ..storage import PACKAGE

RECIPES = PACKAGE / "recipes"
TASKS = sorted(path.stem for path in (PACKAGE / "training" / "tasks").glob("[a-z]*.py"))


class Recipe(BaseModel):
    """The settings that every task has."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    task: str
    backbone: str
    out: Path
    lora_rank: NonNegativeInt = 0  # 0 is full fine-tuning
    adapter: Path | None = None  # go on from this adapter, of the same backbone and rank
    freeze_embeddings: bool = True
    epochs: PositiveInt = 1
    batch_size: PositiveInt = 32  # examples a step, over all processes
    accumulation: PositiveInt = 1  # each process takes its share of a step in this many parts
    learning_rate: PositiveFloat = 5e-4
    dropout: float = Field(0.1, ge=0, lt=1)  # slow on a CPU, and of little use in a single epoch
    weight_decay: float = 0.01
    warmup: float = 0.05
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    gradient_checkpointing: bool = False
    evaluations: PositiveInt = 4  # validation passes, spread evenly over the run
    save_every: PositiveInt = 100  # steps between the states that a run resumes from
    limit: PositiveInt | None = None  # use only this many examples of each split
    seed: NonNegativeInt = 0
    trackers: list[str] = []

    @property
    def revision(self) -> str:
        return REVISIONS.get(self.backbone, "main")


def task_module(task: str) -> ModuleType:
    if task not in TASKS:
        raise ValueError(f"A recipe's `task` must be one of {', '.join(TASKS)}, not {task!r}.")
    return import_module(f"{__package__}.tasks.{task}")


def parse_yaml(text: str | bytes) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(f"A setting is not valid YAML: {' '.join(str(error).split())}") from error


def make_recipe(settings: dict[str, Any], overrides: Sequence[str] = ()) -> Recipe:
    for override in overrides:
        key, equals, value = override.partition("=")
        if not equals:
            raise ValueError(f"Write an override as key=value, not {override!r}.")
        settings = {**settings, key.replace("-", "_"): parse_yaml(value)}
    try:
        return task_module(settings.get("task", "")).Settings.model_validate(settings)
    except ValidationError as error:
        faults = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        raise ValueError(f"The recipe has a bad setting. {faults}.") from error


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """Read a recipe file, or one of the package's recipes by name."""
    path = Path(name) if Path(name).is_file() else RECIPES / f"{name.removesuffix('.yaml')}.yaml"
    if not path.is_file():
        names = ", ".join(sorted(recipe.stem for recipe in RECIPES.glob("*.yaml")))
        raise ValueError(f"{name} is neither a file nor one of the recipes: {names}.")
    settings = parse_yaml(path.read_bytes())
    if not isinstance(settings, dict):
        raise ValueError(f"{path} must hold `key: value` lines.")
    return make_recipe({"out": Path("runs") / path.stem, **settings}, overrides)
