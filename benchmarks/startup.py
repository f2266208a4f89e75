"""Whole commands, each in a new process, in seconds."""

from typing import Any

from kbart.sources import REVISIONS

from .common import race, run_python

BACKBONE = "facebook/bart-base"
LOAD = f"""
import transformers
transformers.logging.disable_progress_bar()
transformers.AutoTokenizer.from_pretrained("{BACKBONE}", revision="{REVISIONS[BACKBONE]}")
transformers.AutoModelForSeq2SeqLM.from_pretrained("{BACKBONE}", revision="{REVISIONS[BACKBONE]}")
"""


def measure() -> dict[str, Any]:
    commands = {
        "kbart reflect": lambda _: run_python("-m", "kbart", "reflect", "I had a hard time sticking to my diet."),
        "import transformers and load bart-base": lambda _: run_python("-c", LOAD),
        "kbart --help": lambda _: run_python("-m", "kbart", "--help"),
    }
    return race(commands, range(6))
