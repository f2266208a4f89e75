"""K-BART: BART whose encoder reads a sentence tree (Shen et al., 2022, section 3.4).

Knowledge is written into the dialogue as branches, each right after the phrase that it is about:

    token      <s>  I've  been  smoking  causes  cancer  requires  a  lighter  too  much  </s>
    position    0    1     2      3        4       5        4      5     6      4    5     6
    branch      0    0     0      0        1       1        2      2     2      0    0     0
    anchor      0    0     0      1        1       1        1      1     1      0    0     0

- The two integer vectors describe the whole tree. Positions and the mask are derived from them on the device.
- There are no new weights or tokens, so any BART checkpoint is a starting point, and without branches this is BART.
- The decoder is untouched, and attends to every token that is not padding.
"""

import copy
import os
from typing import Any

import torch
from torch import Tensor
from transformers import BartConfig, BartForConditionalGeneration, GenerationConfig
from transformers.models.bart.modeling_bart import BartEncoder

from .configuration_kbart import HUB_OPTIONS, KBartConfig

AUTO_MAP = {
    "AutoConfig": "configuration_kbart.KBartConfig",
    "AutoModel": "modeling_kbart.KBartForConditionalGeneration",
    "AutoModelForSeq2SeqLM": "modeling_kbart.KBartForConditionalGeneration",
}
MAX_NEW_TOKENS = 48


def soft_positions(branch_ids: Tensor) -> Tensor:
    """Number the dialogue as if it had no branches, and each branch onward from the token that it follows."""
    index = torch.arange(branch_ids.shape[1], device=branch_ids.device)
    in_dialogue = branch_ids == 0
    starts_branch = branch_ids != branch_ids.roll(1, dims=1)
    depth = index + 1 - (index * starts_branch).cummax(dim=1).values
    return in_dialogue.cumsum(dim=1) - 1 + depth * ~in_dialogue


def visibility(branch_ids: Tensor, anchor_ids: Tensor) -> Tensor:
    """`[batch, query, key]`: true within the dialogue, within a branch, and between a branch and its phrase."""
    same_branch = branch_ids[:, :, None] == branch_ids[:, None, :]
    same_anchor = (anchor_ids[:, :, None] == anchor_ids[:, None, :]) & (anchor_ids > 0)[:, None, :]
    in_dialogue = branch_ids == 0
    return same_branch | (same_anchor & (in_dialogue[:, :, None] | in_dialogue[:, None, :]))


class KBartEncoder(BartEncoder):
    config: KBartConfig
    config_class = KBartConfig

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        branch_ids: Tensor | None = None,
        anchor_ids: Tensor | None = None,
        **kwargs: Any,
    ) -> Any:
        if (branch_ids is None) != (anchor_ids is None):
            raise ValueError("Pass `branch_ids` and `anchor_ids` together, as the processor returns them.")
        if branch_ids is None or anchor_ids is None:
            return super().forward(input_ids, attention_mask, inputs_embeds=inputs_embeds, **kwargs)
        embeddings = self.embed_tokens(input_ids) if inputs_embeds is None else inputs_embeds
        if self.config.soft_positions:
            # BartEncoder ignores `position_ids` and always adds 0, 1, 2, …, so add the difference.
            table = self.embed_positions.weight[self.embed_positions.offset :]
            embeddings = embeddings + (table[soft_positions(branch_ids)] - table[: branch_ids.shape[1]])
        if self.config.masked_attention:
            visible = visibility(branch_ids, anchor_ids)
            if attention_mask is not None:
                visible = visible & attention_mask.bool()[:, None, :]
            # Additive, because eager attention would add a boolean mask as zeros and ones.
            attention_mask = (~visible[:, None]).to(embeddings.dtype) * torch.finfo(embeddings.dtype).min
        return super().forward(attention_mask=attention_mask, inputs_embeds=embeddings, **kwargs)


class KBartForConditionalGeneration(BartForConditionalGeneration):
    config: KBartConfig
    config_class = KBartConfig
    _supports_flash_attn = False
    _supports_flex_attn = False

    def __init__(self, config: KBartConfig) -> None:
        if "flash" in (config._attn_implementation or ""):
            raise ValueError("FlashAttention cannot take K-BART's visibility mask. Use attn_implementation='sdpa'.")
        super().__init__(config)
        self.model.encoder = KBartEncoder(config)
        self.hub_options: dict[str, Any] = {}
        self.post_init()

    def forward(  # type: ignore[override]
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        encoder_outputs: Any = None,
        inputs_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        branch_ids: Tensor | None = None,
        anchor_ids: Tensor | None = None,
        **kwargs: Any,
    ) -> Any:
        """BART's `forward`. It names the tree's vectors because `Trainer` drops the columns that it does not name."""
        if encoder_outputs is None:
            kwargs.update(branch_ids=branch_ids, anchor_ids=anchor_ids)
        return super().forward(
            input_ids=input_ids,
            attention_mask=attention_mask,
            decoder_input_ids=decoder_input_ids,
            decoder_attention_mask=decoder_attention_mask,
            encoder_outputs=encoder_outputs,
            inputs_embeds=inputs_embeds,
            labels=labels,
            **kwargs,
        )

    @classmethod
    def from_bart(cls, name: str, revision: str = "main", **settings: Any) -> "KBartForConditionalGeneration":
        """Start from a BART checkpoint, without the generation settings of whatever task it was tuned for."""
        bart = BartConfig.get_config_dict(name, revision=revision)[0]
        if bart.get("model_type") not in ("bart", "kbart"):
            raise ValueError(f"{name} is not a BART checkpoint.")
        architecture = {key: value for key, value in bart.items() if key in BartConfig.__annotations__}
        # Attention dropout would force the slow attention kernel on a CPU.
        config = KBartConfig(**{**architecture, "attention_dropout": 0.0, "activation_dropout": 0.0, **settings})
        generation = GenerationConfig(
            decoder_start_token_id=config.decoder_start_token_id,
            bos_token_id=config.bos_token_id,
            eos_token_id=config.eos_token_id,
            pad_token_id=config.pad_token_id,
            forced_bos_token_id=config.bos_token_id,
            max_length=MAX_NEW_TOKENS + 2,
            num_beams=4,
            no_repeat_ngram_size=3,
        )
        model = cls.from_pretrained(name, revision=revision, config=config, dtype=torch.float32)
        model.generation_config = generation
        return model

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        # A pipeline is not told how its model was found, and needs that to find its other parts.
        options = {key: kwargs[key] for key in HUB_OPTIONS if kwargs.get(key) is not None}
        loaded = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        (loaded[0] if isinstance(loaded, tuple) else loaded).hub_options = options
        return loaded

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """Save the model with its code. A pipeline's `save_pretrained` adds the pipeline's parts and its entry."""
        self.register_for_auto_class("AutoModel")
        super().save_pretrained(save_directory, *args, **kwargs)
        if kwargs.get("is_main_process", True):
            config: Any = copy.deepcopy(self.config)
            config.auto_map = AUTO_MAP
            vars(config).pop("custom_pipelines", None)
            config.to_json_file(os.path.join(save_directory, "config.json"))
