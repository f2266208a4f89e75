"""How well the scorer orders PAIR's replies."""

import random

from scipy.stats import spearmanr

from ..dialogue.corpora import read_pair
from ..hub.encoders import Encoder
from ..hub.scoring import Scorer
from ..hub.turns import as_turns

QUALITY = {"hq1": 2, "hq2": 2, "mq1": 1, "lq1": 0, "lq2": 0, "lq3": 0, "lq4": 0, "lq5": 0}


def measure_scorer(classifier: Encoder, split: str) -> dict[str, float]:
    """Each prompt has its eight replies, and another prompt's complex and simple reflection, which rank lowest."""
    rows, generator, cases = [row for row in read_pair() if row["split"] == split], random.Random(0), []
    for row in rows:
        other = generator.choice([other for other in rows if other is not row])
        cases += [(row["prompt"], row[column], quality) for column, quality in QUALITY.items()]
        cases += [(row["prompt"], other[column], 0) for column in ("hq1", "mq1")]
    prompts, replies, qualities = zip(*cases, strict=True)
    scores = Scorer(classifier)([as_turns(prompt) for prompt in prompts], replies)
    return {"replies": len(cases), "spearman": float(spearmanr([row["score"] for row in scores], qualities).statistic)}
