"""Whether knowledge holds words that the true reflection needs, and whether a model takes any up."""

from statistics import fmean

from ..hub.ranking import content_stems
from .metrics import Rows

HEADINGS = {
    "with_knowledge": "Has knowledge, %",
    "new_words": "Words that it adds",
    "in_reference": "One is in the true reflection, %",
    "in_prediction": "One is in the prediction, %",
}


def knowledge_use(rows: Rows) -> dict[str, float]:
    """Means over all examples. A word counts if it has content and is not in the dialogue."""
    counts = []
    for row in rows:
        offered = content_stems(" ".join(item.get("tail", item["text"]) for item in row["knowledge"]))
        new = set(offered).difference(content_stems(" ".join(turn["text"] for turn in row["dialogue"])))
        hits = (100 * bool(new.intersection(content_stems(row[key]))) for key in ("reference", "prediction"))
        counts.append((100 * bool(row["knowledge"]), len(new), *hits))
    return {name: round(fmean(column), 1) for name, column in zip(HEADINGS, zip(*counts, strict=True), strict=True)}
