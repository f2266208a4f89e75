"""The paper's metrics (section 4.2) from their standard libraries, and three that overlap cannot stand in for.

Each metric is a row of counts for each example, and a function from summed counts to the figure. A bootstrap then only
has to sum rows.
"""

import math
import random
import shutil
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..hub.turns import words_of
from ..sources import fetch
from ..storage import build_once, cache_folder

# name: heading, variant
METRICS = {
    "bleu1": ("BLEU-1", "sacreBLEU, corpus level, 13a tokens, lower case"),
    "bleu2": ("BLEU-2", "the same, up to word pairs"),
    "rouge1": ("ROUGE-1", "rouge-score, F-measure, stemmed"),
    "rouge2": ("ROUGE-2", "the same"),
    "meteor": ("METEOR", "NLTK, with WordNet"),
    "bertscore": ("BERTScore", "bert-score F1, not rescaled"),
    "dist1": ("Dist-1", "distinct words in all predictions, per 100; a bootstrap would bias it, so it has no interval"),
    "dist2": ("Dist-2", "the same for word pairs"),
    "perplexity": ("Perplexity", "of the true reflection, per token"),
    "copied": ("Copied", "the share of 4-grams that are in the context"),
    "specificity": ("Specificity", "how often TF-IDF matches a prediction to its own context among 20; chance is 5"),
}
CONTEXTS_TO_CHOOSE_FROM = 20
Rows = Sequence[dict[str, Any]]


def ngrams(text: str, size: int) -> list[tuple[str, ...]]:
    words = words_of(text)
    return [tuple(words[start : start + size]) for start in range(len(words) - size + 1)]


def distinct(rows: Rows, size: int) -> float:
    found = [ngram for row in rows for ngram in ngrams(row["prediction"], size)]
    return 100 * len(set(found)) / max(1, len(found))


def bleu_counts(rows: Rows, order: int) -> list[list[float]]:
    from sacrebleu import BLEU

    bleu = BLEU(lowercase=True, max_ngram_order=order, effective_order=True)
    scores = (bleu.sentence_score(row["prediction"], [row["reference"]]) for row in rows)
    return [[score.sys_len, score.ref_len, *score.counts, *score.totals] for score in scores]


def bleu_of(sums: np.ndarray) -> float:
    from sacrebleu import BLEU

    (system, reference, *counts), order = map(int, sums), len(sums) // 2 - 1
    return BLEU.compute_bleu(counts[:order], counts[order:], system, reference, "exp", max_ngram_order=order).score


@cache
def open_wordnet() -> Any:
    import nltk

    # NLTK reads corpora only from folders on its own path.
    root = cache_folder() / "nltk"
    build_once(root / "corpora" / "wordnet.zip", lambda draft: shutil.copyfile(fetch("wordnet/wordnet.zip"), draft))
    nltk.data.path.insert(0, str(root))
    return nltk.corpus.wordnet


def meteor_scores(rows: Rows) -> list[float]:
    from nltk.translate.meteor_score import single_meteor_score
    from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

    split = Tokenizer13a()
    return [
        single_meteor_score(split(row["reference"]).split(), split(row["prediction"]).split(), wordnet=open_wordnet())
        for row in rows
    ]


@cache
def open_bert_scorer(name: str) -> Any:
    from bert_score import BERTScorer
    from bert_score.utils import model2layers
    from transformers import AutoConfig

    layers = model2layers.get(Path(name).name) or AutoConfig.from_pretrained(name).num_hidden_layers
    return BERTScorer(model_type="FacebookAI/roberta-large" if name == "roberta-large" else name, num_layers=layers)


def bert_scores(rows: Rows, model: str) -> list[float]:
    filled = [row for row in rows if row["prediction"].strip() and row["reference"].strip()]
    pairs = [[row[key] for row in filled] for key in ("prediction", "reference")]
    scores = (
        dict(zip(map(id, filled), open_bert_scorer(model).score(*pairs, batch_size=32)[2].tolist(), strict=True))
        if filled
        else {}
    )
    return [scores.get(id(row), 0.0) for row in rows]


def copied_counts(row: dict[str, Any]) -> list[float]:
    said, own = {ngram for turn in row["dialogue"] for ngram in ngrams(turn["text"], 4)}, ngrams(row["prediction"], 4)
    return [sum(ngram in said for ngram in own), len(own)]


def specificity_scores(rows: Rows, contexts: list[str]) -> list[float]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    unique = {context: number for number, context in enumerate(dict.fromkeys(contexts))}
    vectorizer, generator = TfidfVectorizer(sublinear_tf=True, analyzer=words_of), random.Random(0)
    matrix, predictions = vectorizer.fit_transform(unique), vectorizer.transform([row["prediction"] for row in rows])
    scores = []
    for number, context in enumerate(contexts):
        others = [
            other for other in generator.sample(range(len(unique)), CONTEXTS_TO_CHOOSE_FROM) if other != unique[context]
        ]
        similarity = (
            (matrix[[unique[context], *others[: CONTEXTS_TO_CHOOSE_FROM - 1]]] @ predictions[number].T)
            .toarray()
            .ravel()
        )
        best = np.isclose(similarity, similarity.max())
        scores.append(best[0] / best.sum())  # a tie is a guess
    return scores


def count_metrics(rows: Rows, bertscore_model: str) -> dict[str, list[list[float]]]:
    """Metrics that these rows cannot support are left out."""
    from rouge_score.rouge_scorer import RougeScorer

    rouge = RougeScorer(["rouge1", "rouge2"], use_stemmer=True)
    overlaps = [rouge.score(row["reference"], row["prediction"]) for row in rows]
    means = {name: [overlap[name].fmeasure for overlap in overlaps] for name in ("rouge1", "rouge2")}
    means["meteor"] = meteor_scores(rows)
    if bertscore_model != "none":
        means["bertscore"] = bert_scores(rows, bertscore_model)
    counts = {"bleu1": bleu_counts(rows, 1), "bleu2": bleu_counts(rows, 2)}
    if all("loss" in row and "tokens" in row for row in rows):
        counts["perplexity"] = [[row["loss"], row["tokens"]] for row in rows]
    if all(row["dialogue"] for row in rows):
        counts["copied"] = [copied_counts(row) for row in rows]
        contexts = [" ".join(turn["text"] for turn in row["dialogue"]) for row in rows]
        if len(set(contexts)) >= CONTEXTS_TO_CHOOSE_FROM:
            means["specificity"] = specificity_scores(rows, contexts)
    return counts | {name: [[float(value), 1] for value in values] for name, values in means.items()}


def figure_of(metric: str) -> Callable[[np.ndarray], float]:
    if metric.startswith("bleu"):
        return bleu_of
    if metric == "perplexity":
        return lambda sums: math.exp(sums[0] / sums[1])
    return lambda sums: float(100 * sums[0] / max(1, sums[1]))
