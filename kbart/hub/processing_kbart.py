"""The processor: a dialogue and its knowledge in, K-BART's inputs out."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from transformers import AutoTokenizer, BartConfig, BatchEncoding, ProcessorMixin

from .configuration_kbart import HUB_OPTIONS
from .tree import Tree, TreeBuilder
from .turns import CONTEXT_TURNS, as_turns, tidy

IGNORED = -100
STYLES = ("complex", "simple")
SETTINGS = ("max_length", "max_turns", "max_target_length")
MIN_LENGTH = 16


def pad(rows: Sequence[Sequence[int]], value: int) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows])


class KBartProcessor(ProcessorMixin):
    """
    Args:
        tokenizer: BART's tokenizer.
        max_length: The most tokens in an input, knowledge included.
        max_turns: The most turns of context.
        max_target_length: The most tokens in a reflection that is trained on.
    """

    tokenizer: Any

    def __init__(
        self,
        tokenizer: Any,
        max_length: int = 320,
        max_turns: int = CONTEXT_TURNS,
        max_target_length: int = 64,
        **kwargs: Any,
    ) -> None:
        if not MIN_LENGTH <= max_length <= 1024:
            raise ValueError(f"`max_length` must be between {MIN_LENGTH} and 1024, the size of BART's position table.")
        self.max_length, self.max_turns, self.max_target_length = max_length, max_turns, max_target_length
        super().__init__(tokenizer)

    def __call__(  # type: ignore[override]
        self,
        dialogue: Any,
        knowledge: Sequence[Any] | None = None,
        reflection: str | None = None,
        style: str | None = None,
        return_tensors: str | None = None,
    ) -> BatchEncoding:
        """Encode one dialogue: as lists for `collate`, or as a batch of one with `return_tensors="pt"`.

        Args:
            dialogue: A client's statement, or a list of `{"speaker": "client" | "counselor", "text": …}`.
            knowledge: Sentences, which go before the dialogue, and `{"head", "relation", "tail"}` triples, which
                hang from the last place where their head is said.
            reflection: The reply to train on, which becomes `labels`.
            style: Whether that reply is "simple" or "complex".
        """
        tree = self.tree(dialogue, knowledge)
        row = {"input_ids": tree.input_ids, "branch_ids": tree.branch_ids, "anchor_ids": tree.anchor_ids}
        row["attention_mask"] = [1] * len(tree.input_ids)
        if reflection is not None:
            row["labels"] = self.target(reflection, style)
        return BatchEncoding(row, tensor_type=return_tensors, prepend_batch_axis=True)

    def tree(self, dialogue: Any, knowledge: Sequence[Any] | None = None) -> Tree:
        builder = TreeBuilder(self.tokenizer, self.max_length, self.max_turns)
        return builder.build(as_turns(dialogue), knowledge or [])

    def target(self, reflection: str, style: str | None = None) -> list[int]:
        ids = self.tokenizer.encode(tidy(reflection), add_special_tokens=False, split_special_tokens=True)
        return [self.style_token_id(style), *ids[: self.max_target_length - 2], self.tokenizer.eos_token_id]

    def style_token_id(self, style: str | None) -> int:
        """The token that opens a reflection of this style: pass it to `generate` as `forced_bos_token_id`.

        Putting the style in the decoder lets both styles share one encoding. `<mask>` is otherwise unused there.
        """
        if style not in (None, *STYLES):
            raise ValueError(f"`style` must be 'simple' or 'complex', not {style!r}.")
        return self.tokenizer.mask_token_id if style == "simple" else self.tokenizer.bos_token_id

    def collate(self, rows: Sequence[Mapping[str, Any]]) -> BatchEncoding:
        """Pad encoded dialogues into a batch. This is the `data_collator` for `Seq2SeqTrainer`."""
        batch = {
            "input_ids": pad([row["input_ids"] for row in rows], self.tokenizer.pad_token_id),
            "attention_mask": pad([[1] * len(row["input_ids"]) for row in rows], 0),
            "branch_ids": pad([row["branch_ids"] for row in rows], 0),
            "anchor_ids": pad([row["anchor_ids"] for row in rows], 0),
        }
        if "labels" in rows[0]:
            batch["labels"] = pad([row["labels"] for row in rows], IGNORED)
        return BatchEncoding(batch)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, **kwargs: Any) -> "KBartProcessor":
        options = {key: kwargs[key] for key in (*HUB_OPTIONS, "subfolder") if kwargs.get(key) is not None}
        settings = {**cls.get_processor_dict(pretrained_model_name_or_path, **options)[0], **kwargs}
        # Given no configuration, the tokenizer would look up the model's and ask whether it may run its code.
        tokenizer = AutoTokenizer.from_pretrained(pretrained_model_name_or_path, config=BartConfig(), **options)
        return cls(tokenizer, **{key: settings[key] for key in SETTINGS if key in settings})

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        self.register_for_auto_class("AutoProcessor")
        return super().save_pretrained(save_directory, *args, **kwargs)
