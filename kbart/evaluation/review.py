"""How a review's labels compare with those of AnnoMI's experts. `python -m kbart.evaluation.review` prints it."""

import json
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from ..coaching.feedback import Feedback
from ..coaching.review import label_turns
from ..dialogue.corpora import read_annomi
from ..hub.scoring import Scorer
from ..hub.turns import Turn
from ..training.encoder_tasks import precision_recall_f1


def measure_review(scorer: Scorer, split: str = "test") -> dict[str, Any]:
    """On verbatim turns. The experts gave each turn one main label, where a review may give two."""
    found: dict[str, set[Any]] = {"reflection": set(), "question": set()}
    true: dict[str, set[Any]] = {"reflection": set(), "question": set()}
    conversations, styles = [one for one in read_annomi() if one.split == split], []
    for conversation in conversations:
        turns = [Turn(speaker=utterance.speaker, text=utterance.text) for utterance in conversation.utterances]
        for utterance, turn in zip(conversation.utterances, label_turns(scorer, turns), strict=True):
            for kind in found:
                found[kind] |= {(conversation.id, turn.number) for label in turn.labels if label.endswith(kind)}
                true[kind] |= {(conversation.id, turn.number)} if utterance.code == kind else set()
            if utterance.code == "reflection" and utterance.style and turn.is_reflection:
                styles.append(f"{utterance.style} reflection" in turn.labels)

    def ratios(labelled: dict[str, set[Any]]) -> np.ndarray:
        counts = np.array(
            [[sum(name == one.id for name, _ in own) for own in labelled.values()] for one in conversations]
        )
        return counts[:, 0] / np.maximum(1, counts[:, 1])

    return {
        "conversations": len(conversations),
        **{kind: precision_recall_f1(found[kind], true[kind]) for kind in found},
        "style_accuracy": float(np.mean(styles)),
        "ratio_spearman": float(spearmanr(ratios(found), ratios(true)).statistic),
        "ratio_median_error": float(np.median(np.abs(ratios(found) - ratios(true)))),
    }


if __name__ == "__main__":
    print(json.dumps(measure_review(Feedback.load().scorer), indent=1))
