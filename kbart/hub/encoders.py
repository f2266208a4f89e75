"""Runs the small encoders. All are token classifiers: a text's class comes from the mean of its tokens' logits, which
suits a backbone that was trained for mean pooling."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch

from .precision import for_inference

WINDOW_TOKENS = 160
BATCH_TOKENS = 1536


class Span(NamedTuple):
    start: int
    end: int
    label: str
    confidence: float


def batches_by_length(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Indices, in batches of similar length that hold about `tokens` tokens with their padding."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def pooled(logits: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return (logits * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


class Encoder:
    def __init__(self, model: Any, tokenizer: Any, exact: bool = False) -> None:
        self.model, self.tokenizer = for_inference(model, exact), tokenizer
        self.labels: list[str] = [model.config.id2label[index] for index in range(model.config.num_labels)]

    @torch.inference_mode()
    def probabilities(self, encoding: Any, pool: bool = False) -> list[torch.Tensor]:
        names = [name for name in self.tokenizer.model_input_names if name in encoding]
        found: dict[int, torch.Tensor] = {}
        for indices in batches_by_length([len(ids) for ids in encoding.input_ids], BATCH_TOKENS):
            batch = self.tokenizer.pad({name: [encoding[name][at] for at in indices] for name in names})
            inputs = {name: torch.tensor(batch[name], device=self.model.device) for name in names}
            logits = self.model(**inputs).logits.float()
            logits = pooled(logits, inputs["attention_mask"]) if pool else logits
            found.update(zip(indices, logits.softmax(dim=-1).cpu(), strict=True))
        return [found[index] for index in range(len(found))]

    def classify(self, texts: Sequence[str], replies: Sequence[str] | None = None) -> list[dict[str, float]]:
        if not texts:
            return []
        encoding = encode_texts(self.tokenizer, texts, replies)
        return [dict(zip(self.labels, row.tolist(), strict=True)) for row in self.probabilities(encoding, pool=True)]

    def tag(self, texts: Sequence[str]) -> list[list[Span]]:
        """The B/I spans of each text, however long it is. A word has the label of its first token."""
        spans: list[list[Span]] = [[] for _ in texts]
        if not texts:
            return spans
        encoding = encode_texts(self.tokenizer, texts, return_overflowing_tokens=True, return_offsets_mapping=True)
        for window, probabilities in enumerate(self.probabilities(encoding)):
            found, previous_word, inside = spans[encoding.overflow_to_sample_mapping[window]], None, False
            confidences, best = (values.tolist() for values in probabilities.max(dim=-1))
            for at, word in enumerate(encoding.word_ids(window)):
                if word is None:
                    continue
                start, end = encoding.offset_mapping[window][at]
                if word != previous_word:
                    position, _, label = self.labels[best[at]].partition("-")
                    if label and not (inside and position == "I" and found[-1].label == label):
                        found.append(Span(start, end, label, confidences[at]))
                    previous_word, inside = word, bool(label)
                if inside:
                    found[-1] = found[-1]._replace(end=end)
        return [
            [span for span in own if any(map(str.isalnum, text[span.start : span.end]))]
            for text, own in zip(texts, spans, strict=True)
        ]


def encode_texts(tokenizer: Any, texts: Sequence[str], replies: Sequence[str] | None = None, **options: Any) -> Any:
    """Tokenize for training and inference alike. A long context loses its start, which is furthest from the reply."""
    tokenizer.truncation_side = "right" if replies is None else "left"
    pairs = None if replies is None else list(replies)
    return tokenizer(
        list(texts), pairs, truncation=True, max_length=WINDOW_TOKENS, split_special_tokens=True, **options
    )
