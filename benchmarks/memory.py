"""The peak memory of `kbart reflect --batch`, in MB, on the test split and on ten times as much."""

from typing import Any

from .common import test_dialogues
from .pipeline import batch_command


def measure() -> dict[str, Any]:
    return {f"x{times}": batch_command(test_dialogues() * times)["peak MB"] for times in (1, 10)}
