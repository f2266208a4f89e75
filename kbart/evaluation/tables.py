"""Tables of metrics, always beside two systems that understand nothing."""

from collections.abc import Mapping
from typing import Any

from ..cards import markdown_table
from .bootstrap import summarize, tally
from .metrics import METRICS, Rows

CONSTANT = "So it sounds like you feel that you want to do it and you're not sure."
SIGNIFICANT = 0.05


def trivial_systems(rows: Rows) -> dict[str, Rows]:
    def saying(row: dict[str, Any], text: str) -> dict[str, Any]:
        return {
            **{key: row[key] for key in ("reference", "dialogue", "conversation") if key in row},
            "prediction": text,
        }

    systems: dict[str, Rows] = {"constant": [saying(row, CONSTANT) for row in rows]}
    said = [[turn["text"] for turn in row["dialogue"] if turn["speaker"] == "client"] for row in rows]
    if all(said):
        systems["echo"] = [saying(row, texts[-1]) for row, texts in zip(rows, said, strict=True)]
    return systems


def compare(rows: Rows, baseline: Rows | None, bertscore_model: str) -> dict[str, dict[str, Any]]:
    """Without a baseline, the constant sentence is the one to beat."""
    systems = {"system": rows, **trivial_systems(rows)}
    if baseline:
        if [row["reference"] for row in rows] != [row["reference"] for row in baseline]:
            raise ValueError("The baseline must have the same references, in the same order.")
        systems["baseline"] = [
            {**row, "conversation": own.get("conversation", at)}
            for at, (row, own) in enumerate(zip(baseline, rows, strict=True))
        ]
    tallies = {name: [tally(own, bertscore_model)] for name, own in systems.items()}
    against = "baseline" if baseline else "constant"
    return {name: summarize(own, tallies[against] if name != against else ()) for name, own in tallies.items()}


def cell(summary: Mapping[str, Any], metric: str) -> str:
    if metric not in summary:
        return ""
    interval = summary.get("intervals", {}).get(metric)
    star = "\\*" * (summary.get("p_values", {}).get(metric, 1) < SIGNIFICANT)
    return f"{summary[metric]:.2f}{star}" + (f" ({interval[0]:.1f}–{interval[1]:.1f})" if interval else "")


def metrics_table(summaries: Mapping[str, Mapping[str, Any]]) -> str:
    metrics = [metric for metric in METRICS if any(metric in summary for summary in summaries.values())]
    rows = ([name, *(cell(summary, metric) for metric in metrics)] for name, summary in summaries.items())
    return markdown_table(["", *(METRICS[metric][0] for metric in metrics)], rows)


def legend(against: str) -> str:
    variants = "\n".join(f"- {heading}: {variant}." for heading, variant in METRICS.values())
    return (
        f"In brackets are 95% intervals, and \\* marks p < {SIGNIFICANT} against the {against} row, "
        "both by bootstrap over conversations. They hold the trained models fixed, so a \\* can come from "
        f"the luck of a seed.\n\n{variants}"
    )


def comparison_table(summaries: Mapping[str, Mapping[str, Any]]) -> str:
    return f"{metrics_table(summaries)}\n\n{legend('baseline' if 'baseline' in summaries else 'constant')}"
