"""The measured figures of the embedded models, which the cards and the app quote."""

from typing import Any

from .checkpoints import WEIGHTS
from .storage import PACKAGE, read_json

FIGURES = PACKAGE / "measured"


def read_figures(name: str) -> dict[str, Any]:
    """Those of an embedded part's training run, or those of a measurement of the whole."""
    run = WEIGHTS / name / "run.json"
    return read_json(run)["figures"] if run.exists() else read_json(FIGURES / f"{name}.json")
