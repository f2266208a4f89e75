"""Beam search over a BART's own weights, for K-BART and COMET alike.

It does less than `generate` in four ways: all the beams of an input share its cross-attention keys and values; the
self-attention cache is only appended to, and a mask says which entries are a beam's ancestors; an input that has
finished leaves the batch; and the products are int8 where that is fast.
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
LEAVING_SHARE = 0.2  # finished inputs leave together, as each time the others' caches are copied


class Encoded(NamedTuple):
    states: Tensor
    attention_mask: Tensor


class Hypothesis(NamedTuple):
    ids: list[int]  # without the prefix and </s>
    log_probability: float  # the mean over its tokens
    finished: bool


@dataclass
class LayerCache:
    memory: Tensor  # [keys and values, input, head, input token, channel]
    history: Tensor  # [keys and values, input, head, step * beam, channel]

    def of(self, inputs: Tensor, filled: int) -> "LayerCache":
        history = self.history[:, : len(inputs)]
        history[:, :, :, :filled] = self.history[:, :, :, :filled].index_select(1, inputs)
        return LayerCache(self.memory.index_select(1, inputs), history)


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

    def __init__(self, engine: "BeamSearch", encoded: Encoded, width: int, steps: int) -> None:
        states, hidden = encoded.states, torch.finfo(encoded.states.dtype).min
        self.engine = engine
        self.caches = [layer.start(states, width * steps) for layer in engine.layers]
        self.input_mask = (1 - encoded.attention_mask[:, None, None]).to(states.dtype) * hidden
        self.itself = states.new_full((width, width), hidden).fill_diagonal_(0).expand(len(states), -1, -1)
        self.ancestors = self.itself[:, :, :0]

    def keep(self, inputs: Tensor) -> None:
        self.input_mask, self.itself = self.input_mask[inputs], self.itself[inputs]
        self.ancestors = self.ancestors[inputs]
        self.caches = [cache.of(inputs, self.ancestors.shape[2]) for cache in self.caches]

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


@dataclass
class Beams:
    """What each of `[input, beam]` has written. An input's beams are in groups, one for each forced first token."""

    written: Tensor
    totals: Tensor
    lengths: Tensor
    finished: Tensor

    def of(self, inputs: Tensor) -> "Beams":
        return Beams(*(values[inputs] for values in vars(self).values()))

    def extend(self, log_probabilities: Tensor, size: int, end: int) -> Tensor:
        """Keep the best `size` continuations in each group, and return their parents."""
        shape, device = self.totals.shape, self.totals.device
        scores, options = log_probabilities.topk(size) if size > 1 else log_probabilities.max(dim=-1, keepdim=True)
        # A finished beam keeps its place, with one free continuation, until better ones push it out.
        only_first = NEVER * (torch.arange(size, device=device) > 0)
        scores = self.totals[..., None] + torch.where(self.finished[..., None], only_first, scores)
        lengths = self.lengths + ~self.finished
        means = (scores / lengths[..., None]).view(shape[0], -1, size * size)
        chosen = means.topk(size).indices.view(shape) + torch.arange(shape[1], device=device) // size * size * size
        parents = chosen // size
        tokens = options.flatten(1).gather(1, chosen).masked_fill(self.finished.gather(1, parents), end)
        self.written = torch.cat([follow(self.written, parents), tokens[..., None]], dim=2)
        self.totals, self.lengths = scores.flatten(1).gather(1, chosen), lengths.gather(1, parents)
        self.finished = tokens == end
        return parents

    def hypotheses(self, size: int, end: int) -> list[list[list[Hypothesis]]]:
        inputs, width = self.totals.shape
        rows = zip(self.written.flatten(0, 1).tolist(), (self.totals / self.lengths).flatten().tolist(), strict=True)
        found = iter(Hypothesis([token for token in ids if token != end], mean, end in ids) for ids, mean in rows)
        return [[[next(found) for _ in range(size)] for _ in range(width // size)] for _ in range(inputs)]


class BeamSearch:
    def __init__(self, model: Any, exact: bool = False) -> None:
        fast = fast_linear(model, exact)
        self.config, self.device = model.config, model.device
        self.encoder, self.decoder = for_inference(model.get_encoder(), exact), model.get_decoder()
        self.layers = [DecoderLayer(layer, fast) for layer in self.decoder.layers]
        self.output = joined_linear([model.lm_head], fast)
        self.bias = model.final_logits_bias if model.final_logits_bias.any() else None

    @torch.inference_mode()
    def encode(self, inputs: Mapping[str, Tensor]) -> Encoded:
        inputs = {key: value.to(self.device) for key, value in inputs.items()}
        return Encoded(self.encoder(**inputs)[0], inputs["attention_mask"])

    @torch.inference_mode()
    def search(
        self,
        inputs: Mapping[str, Tensor] | Encoded,
        openers: Sequence[int],
        beams: int,
        max_tokens: int,
        min_tokens: int = 1,
    ) -> list[list[list[Hypothesis]]]:
        """Run one search for each input and each forced first token. Returns `[input][opener][rank]`."""
        encoded, end = inputs if isinstance(inputs, Encoded) else self.encode(inputs), self.config.eos_token_id
        shape = (len(encoded.states), len(openers) * beams)
        decoding = Decoding(self, encoded, shape[1], max_tokens + 2)
        decoding.feed(torch.full(shape, self.config.decoder_start_token_id, device=self.device))
        tokens = torch.tensor(openers, device=self.device).repeat_interleave(beams).expand(shape)
        totals = (NEVER * (torch.arange(shape[1], device=self.device) % beams > 0)).expand(shape)
        live = Beams(tokens.new_empty(*shape, 0), totals, torch.zeros_like(totals), torch.zeros_like(totals).bool())
        numbers = torch.arange(shape[0], device=self.device)
        found: dict[int, list[list[Hypothesis]]] = {}
        for step in range(max_tokens):
            scores = decoding.log_probabilities(tokens)
            forbid_repeats(scores, live.written)
            if step < min_tokens:
                scores[..., end] = NEVER
            decoding.ancestors = follow(decoding.ancestors, live.extend(scores, beams, end))
            done = live.finished.all(dim=1) | (step == max_tokens - 1)
            if done.sum() >= LEAVING_SHARE * len(done):
                found.update(zip(numbers[done].tolist(), live.of(done).hypotheses(beams, end), strict=True))
                if done.all():
                    break
                staying = (~done).nonzero().flatten()
                numbers, live = numbers[staying], live.of(staying)
                decoding.keep(staying)
            tokens = live.written[..., -1]
        return [found[number] for number in range(shape[0])]
