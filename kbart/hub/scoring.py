"""The reflection scorer: what kind of reply something is, and how good a reflection. It is not a MITI score."""

import re
from collections.abc import Sequence
from typing import TypedDict

from .encoders import Encoder
from .turns import Turn, last_client_index, words_of

# label: the kind that it is reported as, and a reason for a trainee
LABELS = {
    "complex": ("complex reflection", "It goes beyond the words, to a feeling, a meaning or both sides."),
    "simple": ("simple reflection", "It gives back what the client said. You could add what it means to them."),
    "question": ("question", "It asks. A question can be useful, but a reflection states what you heard."),
    "affirmation": ("affirmation", "It praises or reassures. That can help, but it does not give back what was said."),
    "advice": ("advice", "It advises or informs. A reflection stays with the client's own view."),
    "blame": ("other", "It may come across as blame, a label or sarcasm."),
    "self": ("other", "It speaks of the counselor, or as the client, not to the client about them."),
    "astray": ("other", "It seems to be off the point, or to change what the client said."),
    "copy": ("other", "It is a near-copy of the client's words. Try putting the meaning in your own."),
}
UNSURE = ("unsure", "The scorer cannot tell what kind of reply this is.")
SURE_ABOVE = 0.5
SIMPLE_WORTH = 0.6
SHORT_TURN_WORDS = 12
NEAR_COPY = 0.8
SWAPPED_PERSON = {
    "i": "you", "me": "you", "my": "your", "mine": "yours", "myself": "yourself", "am": "are", "was": "were",
    "i'm": "you're", "im": "you're", "i've": "you've", "i'd": "you'd", "i'll": "you'll", "we": "you", "our": "your",
}  # fmt: skip


class Score(TypedDict):
    score: float
    kind: str
    reason: str
    probabilities: dict[str, float]


def context_text(turns: Sequence[Turn]) -> str:
    """The client's last turn, after the two before it if it is too short to stand alone."""
    last = last_client_index(turns)
    first = max(0, last - 2) if len(turns[last]["text"].split()) < SHORT_TURN_WORDS else last
    return " ".join(f"{turn['speaker']}: {turn['text']}" for turn in turns[first : last + 1])


def copied_share(said: str, reply: str) -> float:
    """The share of the reply's word pairs that the client said, counting "you" as "I"."""
    source, words = ([SWAPPED_PERSON.get(word, word) for word in words_of(text)] for text in (said, reply))
    pairs = list(zip(words, words[1:], strict=False))
    known = set(zip(source, source[1:], strict=False))
    return sum(pair in known for pair in pairs) / len(pairs) if pairs else float(set(words) <= set(source))


class Scorer:
    def __init__(self, classifier: Encoder) -> None:
        self.classifier = classifier

    def __call__(self, dialogues: Sequence[Sequence[Turn]], replies: Sequence[str]) -> list[Score]:
        rows = self.classifier.classify([context_text(turns) for turns in dialogues], replies)
        said = (turns[last_client_index(turns)]["text"] for turns in dialogues)
        return [judge(*case) for case in zip(rows, said, replies, strict=True)]


def judge(probabilities: dict[str, float], said: str, reply: str) -> Score:
    if copied_share(said, reply) >= NEAR_COPY and not re.search(r"\?\s*$", reply):
        probabilities = {label: float(label == "copy") for label in probabilities}
    reflection = probabilities["complex"] + probabilities["simple"]
    if reflection > SURE_ABOVE:
        kind, reason = LABELS["complex" if probabilities["complex"] > probabilities["simple"] else "simple"]
    else:
        label = max(probabilities, key=probabilities.__getitem__)
        kind, reason = LABELS[label] if probabilities[label] > SURE_ABOVE else UNSURE
    score = probabilities["complex"] + SIMPLE_WORTH * probabilities["simple"]
    rounded = {label: round(value, 3) for label, value in probabilities.items()}
    return Score(score=round(score, 2), kind=kind, reason=reason, probabilities=rounded)
