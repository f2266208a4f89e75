"""Intervals and paired tests, by resampling whole conversations: the examples of one are not independent."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from .metrics import Rows, count_metrics, distinct, figure_of

RESAMPLES = 2000
Tally = dict[str, Any]


def tally(rows: Rows, bertscore_model: str) -> Tally:
    """All that the tables need of a run: each metric's counts for each conversation, and no text."""
    names = [str(row.get("conversation", number)) for number, row in enumerate(rows)]
    _, conversation_of = np.unique(names, return_inverse=True)
    sums = {}
    for metric, counts in count_metrics(rows, bertscore_model).items():
        totals = np.zeros((conversation_of.max() + 1, len(counts[0])))
        np.add.at(totals, conversation_of, counts)
        sums[metric] = totals.round(5).tolist()
    return {"examples": len(rows), "dist1": distinct(rows, 1), "dist2": distinct(rows, 2), "sums": sums}


@lru_cache(maxsize=1024)  # every row of a table is tested against the same baseline
def resample_one(sums: tuple[tuple[float, ...], ...], metric: str) -> list[float]:
    size, figure = len(sums), figure_of(metric)
    weights = np.vstack([np.ones(size), np.random.default_rng(0).multinomial(size, np.ones(size) / size, RESAMPLES)])
    return [figure(row) for row in weights @ np.array(sums)]


def resample(seeds: Sequence[Tally], metric: str) -> np.ndarray:
    """The mean figure over the seeds: first on all conversations, then on each resample. Every call draws alike."""
    return np.mean([resample_one(tuple(map(tuple, seed["sums"][metric])), metric) for seed in seeds], axis=0)


def interval(figures: np.ndarray) -> list[float]:
    return np.percentile(figures[1:], [2.5, 97.5]).tolist()


def summarize(seeds: Sequence[Tally], baseline: Sequence[Tally] = ()) -> dict[str, Any]:
    summary: dict[str, Any] = {name: float(np.mean([seed[name] for seed in seeds])) for name in ("dist1", "dist2")}
    summary.update(examples=seeds[0]["examples"], intervals={}, p_values={})
    for metric in (metric for metric in seeds[0]["sums"] if all(metric in seed["sums"] for seed in seeds)):
        figures = resample(seeds, metric)
        summary[metric] = float(figures[0])
        summary["intervals"][metric] = interval(figures)
        if baseline and all(metric in seed["sums"] for seed in baseline):
            gains = (figures - resample(baseline, metric))[1:]
            against = 1 + int(min((gains <= 0).sum(), (gains >= 0).sum()))
            # A few conversations can all agree by chance, and then so does every resample of them.
            all_agree = 0.5 ** len(seeds[0]["sums"][metric])
            summary["p_values"][metric] = min(1.0, 2 * max(against / (RESAMPLES + 1), all_agree))
    return summary
