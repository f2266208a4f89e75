"""The smaller models that a checkpoint holds in subfolders."""

from typing import Any

import torch
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    AutoTokenizer,
)

PARTS: dict[str, Any] = {
    "phrases": AutoModelForTokenClassification,
    "comet": AutoModelForSeq2SeqLM,
    "scorer": AutoModelForSequenceClassification,
    "safety": AutoModelForSequenceClassification,
}


def load_part(name: str, source: Any, device: torch.device | str = "cpu", **options: Any) -> tuple[Any, Any]:
    """A part's model and tokenizer, from a folder or a Hub repo."""
    options["trust_remote_code"] = False
    try:
        model = PARTS[name].from_pretrained(source, dtype=torch.float32, **options)
        return model.to(device), AutoTokenizer.from_pretrained(source, **options)
    except (OSError, ValueError) as error:
        raise OSError(f"Could not load the pipeline's `{name}` model from {source}.") from error
