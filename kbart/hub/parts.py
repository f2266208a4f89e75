"""The smaller models that a checkpoint holds in subfolders."""

from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoModelForTokenClassification, AutoTokenizer

PARTS = ("phrases", "comet", "scorer", "safety")


def load_part(name: str, source: Any, device: torch.device | str = "cpu", **options: Any) -> tuple[Any, Any]:
    """A part's model and tokenizer, from a folder or a Hub repo."""
    model_class = AutoModelForSeq2SeqLM if name == "comet" else AutoModelForTokenClassification
    options["trust_remote_code"] = False
    try:
        model = model_class.from_pretrained(source, dtype=torch.float32, **options)
        return model.to(device), AutoTokenizer.from_pretrained(source, config=model.config, **options)
    except (OSError, ValueError) as error:
        raise OSError(f"Could not load the `{name}` model from {source}.") from error
