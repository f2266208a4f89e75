"""Reads a study's ratings back: the paper's Figure 4, and how far the raters agree."""

from collections import defaultdict
from itertools import combinations
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure
from sklearn.metrics import cohen_kappa_score

from ..cards import markdown_table
from ..storage import read_json
from .study import POINTS, SCALES, Answers, read_answers, read_items


def agreement(raters: list[Answers], name: str) -> str:
    """Cohen's kappa, weighted for the scales, as the mean over all pairs of raters."""
    kappas = []
    for one, other in combinations(raters, 2):
        pairs = [(one[row][name], other[row][name]) for row in one if name in one[row] and name in other.get(row, {})]
        if len({answer for pair in pairs for answer in pair}) > 1:
            kappas.append(
                cohen_kappa_score(
                    *zip(*pairs, strict=True), labels=POINTS if name in SCALES else None, weights="linear"
                )
            )
    return f"{fmean(kappas):.2f}" if kappas else "–"


def plot(means: dict[str, dict[str, float]], path: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    for number, (system, own) in enumerate(means.items()):
        places = [at + 0.8 * (number + 0.5) / len(means) - 0.4 for at in range(len(SCALES))]
        left.bar(places, [own.get(name, 0) for name in SCALES], 0.8 / len(means))
        right.barh(system, 100 * own.get("best", 0))
    left.set_xticks(range(len(SCALES)), SCALES)
    left.set(ylabel="Mean rating", ylim=(0, 3))
    right.set_xlabel("Chosen as the best (%)")
    figure.savefig(path)


def report_study(folder: Path) -> str:
    items, key = read_items(folder), read_json(folder / "key.json")
    raters = [read_answers(path, items) for path in sorted((folder / "ratings").glob("[!.~]*"))]
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for answers in raters:
        for number, item in enumerate(items, start=1):
            chosen = [letter for letter in item["responses"] if answers.get((number, letter), {}).get("best") == "yes"]
            for letter in item["responses"] if chosen else ():
                answers.setdefault((number, letter), {})["best"] = "yes" if letter in chosen else "no"
        for (number, letter), own in answers.items():
            for name, answer in own.items():
                values[key[number - 1][letter]][name].append(float(answer) if name in SCALES else answer == "yes")
    if not values:
        raise ValueError(f"There are no ratings yet. Put each rater's sheet in {folder / 'ratings'}.")
    means = {system: {name: fmean(own) for name, own in values[system].items()} for system in sorted(values)}
    plot(means, folder / "figure4.png")
    names = (*SCALES, "helps", "best")
    rows = [
        [
            system,
            *(
                f"{own[name]:{'.2f' if name in SCALES else '.0%'}} (n={len(values[system][name])})"
                if name in own
                else "–"
                for name in names
            ),
        ]
        for system, own in means.items()
    ]
    table = markdown_table(
        ["", *names], [*rows, ["agreement (Cohen's kappa)", *(agreement(raters, name) for name in names)]]
    )
    return f"{table}\n\n{len(raters)} rater(s). The plot is {folder / 'figure4.png'}."
