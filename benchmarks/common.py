"""The inputs, the stock model and the clock that the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from transformers import BartConfig, BartForConditionalGeneration

from kbart.dialogue.examples import build_examples
from kbart.hub.turns import Turn

BEAMS, TOKENS = 4, 24


def test_dialogues() -> list[list[Turn]]:
    return [example["dialogue"] for example in build_examples("paper") if example["split"] == "test"]


def stock_bart(folder: Path) -> Any:
    """The weights in a model folder, in transformers' own class."""
    settings = BartConfig.get_config_dict(folder)[0]
    config = BartConfig(**{key: value for key, value in settings.items() if key in BartConfig.__annotations__})
    return BartForConditionalGeneration.from_pretrained(folder, config=config).eval()


def stock_generate(model: Any, inputs: Mapping[str, Any], beams: int = BEAMS, tokens: int = TOKENS) -> Any:
    """`tokens` after the forced first one, so that every system does the same work."""
    ids, mask = inputs["input_ids"], inputs["attention_mask"]
    return model.generate(
        input_ids=ids, attention_mask=mask, num_beams=beams, min_new_tokens=tokens + 1, max_new_tokens=tokens + 1
    )


def seconds(work: Callable[..., object], *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def race(systems: Mapping[str, Callable[[Any], object]], inputs: Sequence[Any]) -> dict[str, float]:
    """Median seconds. The systems take turns on each input, and the first input only warms them up."""
    times = [{name: seconds(system, one) for name, system in systems.items()} for one in inputs][1:]
    return {name: round(statistics.median(row[name] for row in times), 4) for name in systems}


def run_python(*arguments: str | Path) -> float:
    """Run a new process, and return its peak resident memory in MB."""
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, process.args)
    return usage.ru_maxrss / 1024
