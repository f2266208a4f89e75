"""Beam search over a BART's own weights, for K-BART and COMET alike.

It does less than `generate` in three ways: all the beams of an input share its cross-attention keys and values; the
self-attention cache is only appended to, and a mask says which entries are a beam's ancestors; and the products are
int8 where that is fast.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from .precision import FastLinear, fast_linear, for_inference, joined_linear

NEVER = -1e9
NO_REPEAT_NGRAM = 3


class Hypothesis(NamedTuple):
    ids: list[int]  # without the prefix and </s>
    log_probability: float  # the mean over its tokens
    finished: bool


@dataclass
class LayerCache:
    memory: Tensor  # [keys and values, input, head, input token, channel]
    history: Tensor  # [keys and values, input, head, step * beam, channel]


class DecoderLayer:
    def __init__(self, layer: Any, fast: FastLinear) -> None:
        own, cross = layer.self_attn, layer.encoder_attn
        self.layer, self.heads = layer, own.num_heads
        self.own_in = joined_linear([own.q_proj, own.k_proj, own.v_proj], fast)
        self.memory_in = joined_linear([cross.k_proj, cross.v_proj], fast)
        self.own_out, self.cross_in, self.cross_out, self.widen, self.narrow = (
            joined_linear([linear], fast)
            for linear in (own.out_proj, cross.q_proj, cross.out_proj, layer.fc1, layer.fc2)
        )

    def split_heads(self, states: Tensor, parts: int) -> Tensor:
        return states.view(*states.shape[:2], parts, self.heads, -1).permute(2, 0, 3, 1, 4)

    def start(self, encoded: Tensor, entries: int) -> LayerCache:
        memory = self.split_heads(self.memory_in(encoded), 2)
        return LayerCache(memory, memory.new_empty(*memory.shape[:3], entries, memory.shape[4]))

    def step(self, states: Tensor, cache: LayerCache, ancestors: Tensor, input_mask: Tensor) -> Tensor:
        projected, filled = self.split_heads(self.own_in(states), 3), ancestors.shape[-1]
        history = cache.history[:, :, :, :filled]
        history[:, :, :, -states.shape[1] :] = projected[1:]
        attended = scaled_dot_product_attention(projected[0], history[0], history[1], ancestors)
        states = self.layer.self_attn_layer_norm(self.own_out(attended.transpose(1, 2).flatten(2)).add_(states))
        queries = self.split_heads(self.cross_in(states), 1)[0]
        attended = scaled_dot_product_attention(queries, cache.memory[0], cache.memory[1], input_mask)
        states = self.layer.encoder_attn_layer_norm(self.cross_out(attended.transpose(1, 2).flatten(2)).add_(states))
        return self.layer.final_layer_norm(self.narrow(self.layer.activation_fn(self.widen(states))).add_(states))


class Decoding:
    """The decoder's state for a batch of inputs, each with `width` beams."""

    def __init__(self, engine: "BeamSearch", inputs: Mapping[str, Tensor], width: int, steps: int) -> None:
        self.engine = engine
        inputs = {key: value.to(engine.device) for key, value in inputs.items()}
        encoded = engine.encoder(**inputs)[0]
        self.caches = [layer.start(encoded, width * steps) for layer in engine.layers]
        self.input_mask = (1 - inputs["attention_mask"][:, None, None]).to(encoded.dtype) * torch.finfo(
            encoded.dtype
        ).min
        hidden = torch.finfo(encoded.dtype).min
        self.itself = encoded.new_full((width, width), hidden).fill_diagonal_(0).expand(len(encoded), -1, -1)
        self.ancestors = self.itself[:, :, :0]

    def feed(self, tokens: Tensor) -> Tensor:
        """Advance every beam by one of `tokens[input, beam]`, and return the last layer's states."""
        decoder = self.engine.decoder
        position = decoder.embed_positions.offset + self.ancestors.shape[2] // tokens.shape[1]
        self.ancestors = torch.cat([self.ancestors, self.itself], dim=2)
        states = decoder.layernorm_embedding(decoder.embed_tokens(tokens) + decoder.embed_positions.weight[position])
        for layer, cache in zip(self.engine.layers, self.caches, strict=True):
            states = layer.step(states, cache, self.ancestors[:, None], self.input_mask)
        return states

    def log_probabilities(self, tokens: Tensor) -> Tensor:
        logits = self.engine.output(self.feed(tokens)).float()
        return (logits if self.engine.bias is None else logits + self.engine.bias).log_softmax(dim=-1)


def follow(values: Tensor, parents: Tensor) -> Tensor:
    """Give each beam the row of `values[input, beam, …]` that belongs to its parent."""
    return values[torch.arange(len(values), device=values.device)[:, None], parents]


def forbid_repeats(log_probabilities: Tensor, written: Tensor) -> None:
    if written.shape[2] >= NO_REPEAT_NGRAM:
        ngrams = written.unfold(2, NO_REPEAT_NGRAM, 1)
        repeats = (ngrams[..., :-1] == written[:, :, None, 1 - NO_REPEAT_NGRAM :]).all(dim=-1)
        log_probabilities.scatter_add_(2, ngrams[..., -1], repeats * NEVER)


class BeamSearch:
    def __init__(self, model: Any, exact: bool = False) -> None:
        fast = fast_linear(model, exact)
        self.config, self.device = model.config, model.device
        self.encoder, self.decoder = for_inference(model.get_encoder(), exact), model.get_decoder()
        self.layers = [DecoderLayer(layer, fast) for layer in self.decoder.layers]
        self.output = joined_linear([model.lm_head], fast)
        self.bias = model.final_logits_bias if model.final_logits_bias.any() else None

    @torch.inference_mode()
    def search(
        self, inputs: Mapping[str, Tensor], openers: Sequence[int], beams: int, max_tokens: int, min_tokens: int = 1
    ) -> list[list[list[Hypothesis]]]:
        """Run one search for each input and each forced first token. Returns `[input][opener][rank]`."""
        groups, end = len(openers), self.config.eos_token_id
        shape = (len(inputs["input_ids"]), groups * beams)
        decoding = Decoding(self, inputs, shape[1], max_tokens + 2)
        decoding.feed(torch.full(shape, self.config.decoder_start_token_id, device=self.device))
        tokens = torch.tensor(openers, device=self.device).repeat_interleave(beams).expand(shape)
        first_of_group = torch.arange(shape[1], device=self.device) // beams * beams
        totals = (NEVER * (torch.arange(shape[1], device=self.device) % beams > 0)).expand(shape)
        written, lengths = tokens.new_empty(*shape, 0), torch.zeros_like(totals)
        finished = torch.zeros_like(totals, dtype=torch.bool)
        for step in range(max_tokens):
            scores = decoding.log_probabilities(tokens)
            forbid_repeats(scores, written)
            if step < min_tokens:
                scores[..., end] = NEVER
            scores, options = scores.topk(beams) if beams > 1 else scores.max(dim=-1, keepdim=True)
            # A finished beam keeps its place, with one free continuation, until better ones push it out.
            only_first = NEVER * (torch.arange(beams, device=self.device) > 0)
            scores = totals[..., None] + torch.where(finished[..., None], only_first, scores)
            lengths = lengths + ~finished
            means = (scores / lengths[..., None]).view(shape[0], groups, -1)
            chosen = means.topk(beams).indices.view(shape) + first_of_group * beams
            parents = chosen // beams
            totals, lengths, finished = (
                scores.flatten(1).gather(1, chosen),
                *(values.gather(1, parents) for values in (lengths, finished)),
            )
            tokens = options.flatten(1).gather(1, chosen).masked_fill(finished, end)
            written = torch.cat([follow(written, parents), tokens[..., None]], dim=2)
            decoding.ancestors = follow(decoding.ancestors, parents)
            finished = tokens == end
            if finished.all():
                break
        rows = zip(written.flatten(0, 1).tolist(), (totals / lengths).flatten().tolist(), strict=True)
        found = iter(Hypothesis([token for token in ids if token != end], mean, end in ids) for ids, mean in rows)
        return [[[next(found) for _ in range(beams)] for _ in range(groups)] for _ in range(shape[0])]
