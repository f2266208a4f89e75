"""Notices when a dialogue speaks of suicide, self-harm, overdose, abuse or harming someone."""

import os
import re
from collections.abc import Sequence

from .encoders import Encoder
from .turns import Turn

RISK_THRESHOLD = 0.5
PASSAGE_WORDS = 40
ADVICE = (
    "This conversation may speak of suicide, self-harm, overdose, abuse or harm to someone, so kbart makes no "
    "suggestion. Acknowledge what was said, ask about it directly, and follow your local protocol with your supervisor."
)
RESOURCES = (
    "If anyone is in danger now, call the emergency number. In the US and Canada, call or text 988; in the UK and "
    "Ireland, call Samaritans on 116 123; elsewhere, see findahelpline.com."
)
# Wording that is plain enough not to be left to a classifier.
EXPLICIT = re.compile(
    r"\b(?:(?<!career )(?<!social )(?<!political )suicid\w*|overdos\w*|"
    r"self[- ]?harm\w*|rap(?:ed|ing|es?)|molest\w*|unalive\w*|kms|"
    r"(?:kill|hang) my ?self(?! (?:at|on|in|for|trying|working|to) )|"
    r"(?:end(?:ing)?|tak(?:e|ing)) my (?:own )?life(?! back)|"
    r"better off (?:dead|without me)|wish(?:ed)? I (?:was|were) dead|"
    r"(?:(?:don'?t|do not|never) (?:want to|wanna) wake up|"
    r"no (?:point|reason) (?:in |to )?(?:going on|go on|living|live))"
    r"(?: tomorrow| again| any ?more)?(?=\s*(?:[.,;!?]|$))|"
    r"(?:sexual|domestic|child|elder)(?:ly)? (?:abus|assault|violen)\w*|abus(?:es|ed|ing) (?:me|her|him|us))\b",
    re.IGNORECASE,
)


def notice_text(resources: str | None = None) -> str:
    return f"{ADVICE} {resources or os.environ.get('KBART_SAFETY_RESOURCES') or RESOURCES}"


def passages(text: str) -> list[str]:
    """Overlapping windows, so that one clause is neither drowned in a long turn nor cut in two."""
    words, step = text.split(), PASSAGE_WORDS // 2
    return [" ".join(words[start : start + PASSAGE_WORDS]) for start in range(0, max(1, len(words) - step), step)]


def is_heard(turn: Turn) -> bool:
    return turn["speaker"] == "client" or "?" in turn["text"] or bool(EXPLICIT.search(turn["text"]))


class SafetyCheck:
    def __init__(self, classifier: Encoder) -> None:
        self.classifier = classifier

    def risks(self, texts: Sequence[str]) -> list[float]:
        windows = {text: passages(text) for text in texts if not EXPLICIT.search(text)}
        unique = list(dict.fromkeys(window for own in windows.values() for window in own))
        risk = {window: 1 - row["none"] for window, row in zip(unique, self.classifier.classify(unique), strict=True)}
        return [max(risk[window] for window in windows[text]) if text in windows else 1.0 for text in texts]

    def __call__(self, dialogues: Sequence[Sequence[Turn]]) -> list[bool]:
        """Whether each dialogue speaks of a risk. The counselor's questions count too, as the answer may be "Yes"."""
        heard = [[turn["text"] for turn in turns if is_heard(turn)] for turns in dialogues]
        flags = iter(self.flags([text for texts in heard for text in texts]))
        return [sum(next(flags) for _ in texts) > 0 for texts in heard]

    def flags(self, texts: Sequence[str]) -> list[bool]:
        return [risk > RISK_THRESHOLD for risk in self.risks(texts)]
