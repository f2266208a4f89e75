"""What the training loop needs to know about a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ..hub.encoders import pooled
from ..hub.processing_kbart import IGNORED

Row = dict[str, Any]


class VocabularyLoss(torch.autograd.Function):
    """Summed cross-entropy in two passes over the logits, where the stock one takes a fifth of a step on a CPU."""

    @staticmethod
    def forward(context: Any, logits: Tensor, labels: Tensor) -> Tensor:
        probabilities = (logits.float() if logits.dtype == torch.float16 else logits).softmax(dim=-1)
        of_labels = probabilities.gather(1, labels[:, None])
        context.save_for_backward(probabilities.scatter_(1, labels[:, None], of_labels - 1))
        return -of_labels.float().clamp_min(torch.finfo(torch.float32).tiny).log().sum()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.saved_tensors[0].mul_(gradients[0].item()), None


def seq2seq_loss(model: Any, batch: Mapping[str, Tensor]) -> Tensor:
    """The summed loss. Targets of one context share its encoding."""
    decoder_keys = ("labels", "decoder_input_ids", "context_index")
    encoded = model.get_encoder()(**{key: value for key, value in batch.items() if key not in decoder_keys})[0]
    return decoder_loss(model, encoded, batch)


def decoder_loss(model: Any, encoded: Tensor, batch: Mapping[str, Tensor]) -> Tensor:
    """The summed loss, with no output computed for padding."""
    contexts = batch.get("context_index", slice(None))
    decoded = model.get_decoder()(
        input_ids=batch["decoder_input_ids"],
        encoder_hidden_states=encoded[contexts],
        encoder_attention_mask=batch["attention_mask"][contexts],
        use_cache=False,
    )[0]
    scored = batch["labels"] != IGNORED
    logits = model.lm_head(decoded[scored])
    if model.final_logits_bias.any():
        logits = logits + model.final_logits_bias
    return VocabularyLoss.apply(logits, batch["labels"][scored])


def classification_loss(model: Any, batch: Mapping[str, Tensor]) -> Tensor:
    """The summed loss, for labels on sequences or on tokens."""
    logits = model(**{key: value for key, value in batch.items() if key != "labels"}).logits.float()
    logits = pooled(logits, batch["attention_mask"]) if batch["labels"].dim() == 1 else logits
    return cross_entropy(logits.flatten(0, -2), batch["labels"].flatten(), reduction="sum")


@dataclass
class Task:
    model: Any
    train: list[Row]
    validation: list[Row]
    collate: Callable[[list[Row]], Mapping[str, Tensor]]
    loss: Callable[[Any, Mapping[str, Tensor]], Tensor]
    save: Callable[[Any, Path], object]  # writes the finished model as a folder
    measure: Callable[[Path], dict[str, Any]] = lambda folder: {}  # figures for that folder, on held-out data


class Objective(nn.Module):
    """Makes a task's loss one `forward` call, which is where Accelerate hooks in autocast and gradient exchange."""

    def __init__(self, model: nn.Module, loss: Callable[[Any, Mapping[str, Tensor]], Tensor]) -> None:
        super().__init__()
        self.model, self.loss = model, loss

    def forward(self, batch: Mapping[str, Tensor]) -> torch.Tensor:
        return self.loss(self.model, batch)
