"""One generation and a batch of COMET queries, in seconds; and what int8 costs in perplexity."""

import copy
import math
import tempfile
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from typing import Any

import ctranslate2
import torch

import kbart
from kbart.checkpoints import default_model
from kbart.dialogue.examples import build_examples
from kbart.hub.decoding import BeamSearch, Decoding
from kbart.knowledge.triples import read_conceptnet_100k
from kbart.training.batches import chunks

from .common import BEAMS, TOKENS, race, stock_bart, stock_generate, test_dialogues

COMET_QUERIES, COMET_TOKENS = 24, 6
Search = Callable[..., object]


@cache
def open_translator(folder: str) -> Any:
    return ctranslate2.Translator(folder, compute_type="int8", intra_threads=torch.get_num_threads())


def translate(folder: str, rows: list[list[str]], beams: int, tokens: int) -> None:
    lengths = {"min_decoding_length": tokens + 1, "max_decoding_length": tokens + 1}
    open_translator(folder).translate_batch(rows, beam_size=beams, **lengths)


def ctranslate_search(model: Any, tokenizer: Any) -> Search:
    """In a process of its own, as two sets of OpenMP workers in one would slow each other."""
    folder, process = tempfile.TemporaryDirectory(), ProcessPoolExecutor(1, get_context("spawn"))
    model.config.normalize_before = False  # its converter reads this old setting
    spec = ctranslate2.converters.transformers.BartLoader()(model, tokenizer)
    spec.validate()
    spec.optimize("int8")
    spec.save(folder.name)

    def search(inputs: Any, beams: int, tokens: int) -> object:
        rows = [ids[mask > 0].tolist() for ids, mask in zip(inputs["input_ids"], inputs["attention_mask"], strict=True)]
        words = list(map(tokenizer.convert_ids_to_tokens, rows))
        return process.submit(translate, folder.name, words, beams, tokens).result()

    return search


def searches(model: Any, tokenizer: Any, engine: BeamSearch, beams: int, tokens: int) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):
        dynamic = torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear})
    peers: dict[str, Search] = {
        "generate fp32": partial(stock_generate, model),
        "generate bf16": partial(stock_generate, copy.deepcopy(model).bfloat16()),
        "torch dynamic int8": partial(stock_generate, dynamic),
        "CTranslate2 int8": ctranslate_search(model, tokenizer),
    }
    return {
        "kbart": lambda inputs: engine.search(inputs, [tokenizer.bos_token_id], beams, tokens, tokens),
        **{name: partial(peer, beams=beams, tokens=tokens) for name, peer in peers.items()},
    }


@torch.inference_mode()
def perplexity(engine: BeamSearch, processor: Any) -> float:
    """Of the validation reflections, fed token by token through the decoder that the pipeline uses."""
    examples = [one for one in build_examples("clean") if one["split"] == "validation"]
    rows = [processor(one["dialogue"], None, one["reflection"], one["style"]) for one in examples]
    loss, count = 0.0, 0
    for part in chunks(sorted(rows, key=lambda row: len(row["labels"])), 16):
        inputs = dict(processor.collate(part))
        labels = inputs.pop("labels")
        decoding = Decoding(engine, engine.encode(inputs), 1, labels.shape[1] + 1)
        decoding.feed(torch.full((len(part), 1), engine.config.decoder_start_token_id))
        for given, wanted in zip(labels.T, labels.T[1:], strict=False):
            scores = decoding.log_probabilities(given.clamp_min(0)[:, None])[:, 0]
            loss -= scores.gather(1, wanted.clamp_min(0)[:, None])[wanted >= 0].sum().item()
            count += int((wanted >= 0).sum())
    return round(math.exp(loss / count), 3)


def measure() -> dict[str, Any]:
    pipeline = kbart.load(device="cpu")
    processor, comet = pipeline.processor, pipeline.commonsense.comet
    dialogues = [processor(turns, return_tensors="pt") for turns in test_dialogues()[::24]]
    queries = chunks([triple[:2] for triple in read_conceptnet_100k("test")], COMET_QUERIES)[:10]
    return {
        "one generation": race(
            searches(stock_bart(default_model()), processor.tokenizer, pipeline.engine, BEAMS, TOKENS), dialogues
        ),
        "COMET queries": race(
            searches(pipeline.parts["comet"][0], comet.tokenizer, comet.engine, 1, COMET_TOKENS),
            [comet.encode(part) for part in queries],
        ),
        "validation perplexity": {
            "kbart": perplexity(pipeline.engine, processor),
            "fp32": perplexity(BeamSearch(pipeline.model, exact=True), processor),
        },
    }
