"""Chooses suggestions from the candidates: rules remove the unfit, then the scorer and K-BART order the rest."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from .heads import FUNCTION_WORDS, LINKS
from .scoring import NEAR_COPY, Score, copied_share
from .turns import Turn, last_client_index, words_of

LIKELIHOOD_WEIGHT = 4.0
COMPLEX_BONUS = 0.4
WORD_PENALTY = 0.08  # every further clause is a chance to be wrong
INVENTION_PENALTY = 2.0
REPETITION_PENALTY = 0.7
SIMILARITY_PENALTY = 2.0
NEW_STYLE_BONUS = 1.0
WEAK_BELOW = 0.5

HABITS = r"smok\w+|drinking|vaping|gambling|using|alcohol|cigarettes?|weed|drugs?"
FORBIDDEN = {
    "a question": r"\?",
    "first person": r"\b(?:I|me|my|myself)\b",
    "advice": r"(?:^|[,.;] (?:and |so |but )?)"
    r"(?:you (?:really )?(?:should|must|ought to|had better)|try|make sure|don't)\b|"
    r"\byou know you (?:need|have) to\b",
    "a dose": r"\b(?:mg|mcg|ml|milligrams?|micrograms?)\b|\dmg\b|"
    r"\b(?:\d+|one|two|three|four|five|ten|twenty) (?:units|tablets|pills|doses)\b",
    "a diagnosis or label": r"\byou(?:'re| are| may be| might be)(?: an?| just| clearly)? "
    r"(?:alcoholic|addict|addicted|junkie|obese|fat|lazy|stupid|weak|selfish|bipolar|in denial)\b|"
    r"\byou (?:probably|may|might|must|likely) have (?!to|been)",
    "praise of the habit": rf"(?:^|, (?:and|so) )(?:{HABITS}) is (?:good|great|fine|healthy|harmless|safe|a good)\b|"
    rf"\b(?:good|great|right) (?:that you|to) (?:smoke|drink|vape|gamble|use)\b|\bproud of (?:your )?(?:{HABITS})",
}
# A reflection may name one of these only if the dialogue does, by the words on the left or those that imply them.
TOPICS = {
    r"smok\w*|cigarettes?|tobacco": r"cig\w*|packs?|nicotine|chantix|zyban|light\w* up|joints?|weed|pot|patch\w*",
    r"vap(?:e|es|ing)": r"juul\w*|e-?cig\w*|pods?",
    r"drink\w*|alcohol|drunk": r"drank|beers?|wine|vodka|whiske?y|booze|bars?|pub|sober|hung ?over|"
    r"hangovers?|shots|pints?|dui|soda|coffee|bottle",
    r"gambl\w*|betting": r"bets?|casino|slots?|poker|lottery|scratch\w*",
    r"weight": r"pounds?|lbs|kilos?|kg|diet\w*|fat|heavy|big|scale|obes\w*|overweight|weigh\w*|thin\w*|skinny|bmi",
    r"cancer": r"chemo\w*|tumou?r|mammogram|colonoscopy|biopsy|pap",
    r"diabetes": r"diabetic|a1c|insulin|metformin|sugars?|prediabet\w*",
    r"pregnan\w*|baby": r"expecting|trimester|newborn|birth|breastfe\w*",
    r"wife": r"missus",
    r"husband": r"hubby",
    r"daughters?": r"girls?",
    r"sons?": r"boys?",
    r"mom|mother|mum": r"mama|ma|mam",
    r"dad|father": r"papa|pop",
    r"sisters?": r"sis",
    r"brothers?": r"bro",
    r"doctors?": r"docs?|dr|gp|physician|\w+ologist|pediatrician|surgeon",
}
TOPIC_PATTERNS = [
    (re.compile(rf"\b(?:{named})\b", re.I), re.compile(rf"\b(?:{named}|{implied})\b", re.I))
    for named, implied in TOPICS.items()
]


@dataclass
class Candidate:
    text: str
    style: str
    log_probability: float
    score: Score


def fault(text: str, turns: Sequence[Turn]) -> str | None:
    """Why a text may never be suggested, if there is a reason."""
    if len(words_of(text)) < 3:
        return "a fragment"
    if copied_share(turns[last_client_index(turns)]["text"], text) >= NEAR_COPY:
        return "a near-copy"
    return next((name for name, pattern in FORBIDDEN.items() if re.search(pattern, text, re.IGNORECASE)), None)


def content_words(text: str) -> list[str]:
    return [word for word in words_of(text) if word.partition("'")[0] not in FUNCTION_WORDS | LINKS and "'" not in word]


def content_stems(text: str) -> list[str]:
    return [word[:5] for word in content_words(text)]


def invents(text: str, said: str) -> bool:
    return any(named.search(text) and not implied.search(said) for named, implied in TOPIC_PATTERNS)


def merit(candidate: Candidate, said: str) -> float:
    probabilities, stems = candidate.score["probabilities"], content_stems(candidate.text)
    return (
        math.log(probabilities["simple"] + probabilities["complex"] + 1e-3)
        + LIKELIHOOD_WEIGHT * candidate.log_probability
        + COMPLEX_BONUS * (candidate.style == "complex")
        - WORD_PENALTY * len(candidate.text.split())
        - INVENTION_PENALTY * invents(candidate.text, said)
        - REPETITION_PENALTY * (len(stems) - len(set(stems)))
    )


def overlap(first: str, second: str) -> float:
    one, other = set(content_words(first)), set(content_words(second))
    return len(one & other) / max(1, len(one | other))


def choose(candidates: Sequence[Candidate], turns: Sequence[Turn], count: int) -> list[Candidate]:
    """The best candidate, then each time the best that differs in style or wording from those already chosen."""
    said = " ".join(turn["text"] for turn in turns)
    left = {candidate.text: (candidate, merit(candidate, said)) for candidate in candidates}
    chosen: list[Candidate] = []

    def worth(text: str) -> float:
        candidate, own = left[text]
        similarity = max((overlap(text, earlier.text) for earlier in chosen), default=0.0)
        is_new_style = all(candidate.style != earlier.style for earlier in chosen)
        return own - SIMILARITY_PENALTY * similarity + NEW_STYLE_BONUS * is_new_style

    while left and len(chosen) < count:
        chosen.append(left.pop(max(left, key=worth))[0])
    return chosen
