"""How well a COMET completes the true triples of ConceptNet-100k's test file."""

import math
from pathlib import Path

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from ..hub.commonsense import Comet
from ..hub.processing_kbart import IGNORED, pad
from ..knowledge.triples import read_conceptnet_100k
from .batches import chunks


@torch.no_grad()
def measure_comet(folder: Path) -> dict[str, float]:
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    comet, test = Comet(model, tokenizer), read_conceptnet_100k("test")
    loss, tokens = 0.0, 0
    for triples in chunks(test, 100):
        labels = pad(tokenizer([f" {triple.tail}" for triple in triples]).input_ids, IGNORED)
        starts = model.prepare_decoder_input_ids_from_labels(labels)
        labels[:, 0] = IGNORED
        count = int((labels != IGNORED).sum())
        inputs = comet.encode([triple[:2] for triple in triples])
        loss += count * model(**inputs, decoder_input_ids=starts, labels=labels).loss.item()
        tokens += count
    queries = [triple[:2] for triple in test]
    ranked = [[tail for tail, _ in tails] for tails in comet.complete(queries, beams=10)]
    greedy = [(*query, tails[0][0]) for query, tails in zip(queries, comet.complete(queries), strict=True)]
    known = {triple[:3] for triple in read_conceptnet_100k("train")}
    known_tails = {tail for *_, tail in known}
    return {
        "triples": len(test),
        "perplexity": math.exp(loss / tokens),
        "hits_at_10": sum(triple.tail in tails for triple, tails in zip(test, ranked, strict=True)) / len(test),
        "novel_triples": sum(triple not in known for triple in greedy) / len(test),
        "novel_tails": sum(tail not in known_tails for *_, tail in greedy) / len(test),
    }
