"""Writes the grid's results as Markdown tables and plots, beside the paper's figures."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import sqrt
from pathlib import Path
from statistics import fmean, variance
from typing import Any

from matplotlib.figure import Figure
from scipy import stats

from ..cards import markdown_table
from ..storage import read_json
from .bootstrap import interval, resample, summarize
from .grid import COMMONSENSE, CONTRASTS, DOMAIN, PAPER_COUNTS, PAPER_FIGURES, PAPER_METRICS, RUNS, TABLES
from .knowledge_use import HEADINGS
from .metrics import METRICS
from .tables import legend, metrics_table

CONTRASTED = ("bleu2", "rouge1", "rouge2", "meteor", "bertscore", "perplexity")


def plot_rouge(summaries: dict[str, Any], path: Path) -> None:
    figure = Figure(figsize=(7, 1.2 + 0.3 * len(summaries)), layout="constrained")
    axes = figure.subplots()
    for row, (name, summary) in enumerate(summaries.items()):
        axes.hlines(row, *summary["intervals"]["rouge1"], color="C0")
        axes.plot(summary["rouge1"], row, "o", color="C0")
        if name in PAPER_FIGURES:
            axes.plot(PAPER_FIGURES[name][PAPER_METRICS.index("rouge1")], row, "x", color="C1")
    axes.set_yticks(range(len(summaries)), list(summaries))
    axes.invert_yaxis()
    axes.set_xlabel("ROUGE-1: here with its 95% interval (●), and in the paper (×)")
    figure.savefig(path)


def plot_confidences(confidences: dict[str, list[float]], path: Path) -> None:
    figure = Figure(figsize=(7, 2.6), layout="constrained")
    axes = figure.subplots()
    axes.boxplot(list(confidences.values()), tick_labels=[f"{kind} ({len(own)})" for kind, own in confidences.items()])
    axes.set_ylabel("Tagger's confidence")
    figure.savefig(path)


def runs_table(runs: dict[str, list[Any]]) -> str:
    rows = []
    for name in (name for name in RUNS if name in runs):
        losses = ", ".join(f"{min(check['loss'] for check in run['validation']):.3f}" for run in runs[name])
        rouges = ", ".join(f"{resample([run], 'rouge1')[0]:.2f}" for run in runs[name])
        uses = [run["knowledge_use"] for run in runs[name] if "knowledge_use" in run]
        means = (f"{fmean(use[key] for use in uses):.1f}" if uses else "" for key in HEADINGS)
        rows.append([name, losses, rouges, *means])
    return markdown_table(["", "Validation loss", "ROUGE-1", *HEADINGS.values()], rows)


def seed_luck(rows: list[list[Any]], metric: str) -> float:
    """Student's bound on the difference of two runs, with the variance pooled over rows."""
    figures = [[resample([run], metric)[0] for run in seeds] for seeds in rows]
    freedom = sum(len(own) - 1 for own in figures)
    pooled = sum(variance(own) * (len(own) - 1) for own in figures) / freedom
    return stats.t.ppf(0.975, freedom) * sqrt(2 * pooled)


def contrasts_table(runs: dict[str, list[Any]]) -> str:
    trained = [runs[name] for name in RUNS if name in runs]
    metrics = [metric for metric in CONTRASTED if all(metric in run["sums"] for seeds in trained for run in seeds)]
    rows = []
    for name, other in CONTRASTS:
        if name in runs and other in runs:
            gains = (resample(runs[name], metric) - resample(runs[other], metric) for metric in metrics)
            cells = ("{:+.2f} ({:+.2f} to {:+.2f})".format(gain[0], *interval(gain)) for gain in gains)
            rows.append([f"{name} less {other}", *cells])
    if repeated := [seeds for seeds in trained if len(seeds) > 1]:
        rows.append(["The luck of a seed", *(f"±{seed_luck(repeated, metric):.2f}" for metric in metrics)])
    return markdown_table(["", *(METRICS[metric][0] for metric in metrics)], rows)


def sections(results: Path) -> Iterator[str]:
    runs = defaultdict(list)
    for path in sorted((results / "runs").glob("*.json")):
        runs[path.stem.rpartition("-")[0]].append(read_json(path))
    if not runs:
        raise ValueError(f"{results} holds no finished run.")
    summaries = {
        name: summarize(seeds, runs.get("baseline", ()) if name != "baseline" else ()) for name, seeds in runs.items()
    }
    yield "# The paper's tables\n\nWritten by `kbart reproduce`. A row named oracle retrieves with the true reflection."
    yield legend("baseline")
    for title, names in TABLES.items():
        rows: dict[str, Any] = {name: summaries[name] for name in ("constant", "echo") if name in summaries}
        for name in ("baseline", *names):
            seeds = len(runs.get(name, ()))
            rows[f"{name} ({seeds} seed{'s' * (seeds > 1)})" if seeds else f"{name} (not run)"] = summaries.get(
                name, {}
            )
            if name in PAPER_FIGURES:
                rows[f"*{name}, in the paper*"] = dict(zip(PAPER_METRICS, PAPER_FIGURES[name], strict=True))
        yield f"## {title}\n\n{metrics_table(rows)}"
        if "oracle-both" in names and "oracle-both" in runs:
            sources = Counter(runs["oracle-both"][0]["knowledge_sources"])
            share = sources[DOMAIN] / sources.total()
            yield f"With both, {share:.0%} of the sentences came from the counseling base (in the paper, over 20%)."
    yield "## Differences between rows"
    yield (
        "Each has its paired 95% interval over conversations. Where rows have several seeds, the last line says how "
        "far two runs of one row may differ by luck: a 95% bound from the spread of all such seeds."
    )
    yield contrasts_table(runs)
    yield "## Each seed, and what the knowledge offers"
    yield "The knowledge is that of the test split. A word counts if it has content and is not in the dialogue."
    yield runs_table(runs)
    plot_rouge(summaries, results / "rouge1.png")
    yield "![ROUGE-1 of every run](rouge1.png)"
    if (path := results / f"{COMMONSENSE}.json").exists():
        facts = read_json(path)
        counts = [(name, facts["categories"].get(name, 0), count) for name, count in PAPER_COUNTS.items()]
        yield f"## Table 7: triples in each category\n\nFrom {facts['source']}"
        yield markdown_table(["Category", "Here", "In the paper"], counts)
    if (path := results / f"{DOMAIN}.json").exists():
        plot_confidences(read_json(path)["confidences"], results / "confidences.png")
        yield "## Figure 2: confidence by entity type\n\n![Confidence by entity type](confidences.png)"


def write_report(results: Path) -> None:
    (results / "tables.md").write_text("\n\n".join(sections(results)) + "\n", encoding="utf-8")
