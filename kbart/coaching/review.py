"""Goes through a conversation: what each counselor's turn is, and where change talk went unreflected."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..dialogue.speech import is_backchannel, remove_disfluencies, remove_openers
from ..hub.safety import notice_text
from ..hub.scoring import Scorer
from ..hub.turns import CONTEXT_TURNS, Turn, words_of
from .change_talk import find_change_talk

LABELS = ("complex reflection", "simple reflection", "question", "affirmation", "advice", "other")
MAX_TURNS, MAX_CHARACTERS = 3000, 300_000
MIN_STATEMENT_WORDS = 3
REFLECTION_ABOVE = 0.5
SUGGESTIONS_AT_ONCE = 16


@dataclass
class ReviewedTurn:
    number: int
    speaker: str
    text: str
    labels: list[str] = field(default_factory=list)
    score: float = 0.0
    is_corrected: bool = False
    is_change_talk: bool = False
    is_risky: bool = False
    suggestion: str | None = None

    @property
    def is_reflection(self) -> bool:
        return any(label.endswith("reflection") for label in self.labels)


@dataclass
class Review:
    turns: list[ReviewedTurn]
    notice: str = ""
    model: str = ""

    @property
    def counts(self) -> Counter[str]:
        counts = Counter(label for turn in self.turns for label in turn.labels)
        counts["reflection"] = sum(turn.is_reflection for turn in self.turns)
        return counts

    @property
    def talk_share(self) -> float:
        words = [(turn.speaker, len(words_of(turn.text))) for turn in self.turns]
        return sum(count for speaker, count in words if speaker == "counselor") / max(
            1, sum(count for _, count in words)
        )

    @property
    def strengths(self) -> list[ReviewedTurn]:
        good = [turn for turn in self.turns if turn.is_reflection or "affirmation" in turn.labels]
        return sorted(good, key=lambda turn: -turn.score)[:3]

    def is_unreflected(self, turn: ReviewedTurn) -> bool:
        """Change talk that the counselor's next real turn does not reflect. If the client goes on, that can wait."""
        for later in self.turns[turn.number :] if turn.is_change_talk else ():
            if later.is_change_talk or later.labels:
                return not later.is_change_talk and not later.is_reflection
        return turn.is_change_talk

    def correct(self, number: int, labels: Sequence[str]) -> None:
        if not 1 <= number <= len(self.turns) or self.turns[number - 1].speaker != "counselor":
            raise ValueError(f"Turn {number} is not one of the counselor's.")
        if set(LABELS[:2]) <= set(labels):
            raise ValueError("A reflection is either simple or complex.")
        self.turns[number - 1].labels = [label for label in LABELS if label in labels]
        self.turns[number - 1].is_corrected = True


def context_before(turns: Sequence[Turn], end: int) -> list[Turn]:
    """The tidied turns before `end`. "Mm-hmm" is no context, so what it cut in two is joined."""
    context: list[Turn] = []
    for turn in turns[max(0, end - 3 * CONTEXT_TURNS) : end]:
        if not is_backchannel(turn["text"]) and words_of(remove_disfluencies(turn["text"])):
            earlier = context.pop()["text"] + " " if context and context[-1]["speaker"] == turn["speaker"] else ""
            context.append(Turn(speaker=turn["speaker"], text=remove_disfluencies(earlier + turn["text"])))
    return context[-CONTEXT_TURNS:]


def split_turn(text: str) -> list[str]:
    """A turn's statements together, and its questions together: it can hold a reflection and a question."""
    sentences = [one for one in re.split(r"(?<=[.?!]) ", remove_disfluencies(text)) if not is_backchannel(one)]
    parts = (" ".join(one for one in sentences if one.endswith("?") == asks) for asks in (False, True))
    return [remove_openers(part) for part in parts if part]


def label_of(part: str, probabilities: dict[str, float]) -> str:
    simple = probabilities["simple"] + probabilities["copy"]
    # A reflection that misses the point is still a reflection.
    reflection = simple + probabilities["complex"] + probabilities["astray"]
    if reflection > REFLECTION_ABOVE and len(words_of(part)) >= MIN_STATEMENT_WORDS:
        return "complex reflection" if probabilities["complex"] > simple else "simple reflection"
    label = max(("question", "affirmation", "advice", "self", "blame"), key=probabilities.__getitem__)
    return "question" if part.endswith("?") else label if label in LABELS else "other"


def label_turns(scorer: Scorer, turns: Sequence[Turn]) -> list[ReviewedTurn]:
    reviewed = [ReviewedTurn(number, **turn) for number, turn in enumerate(turns, start=1)]
    cases = []
    for index, turn in enumerate(reviewed):
        if turn.speaker == "counselor":
            context = context_before(turns, index)
            if not any(earlier["speaker"] == "client" for earlier in context):
                context = [Turn(speaker="client", text="Hello.")]
            cases += [(turn, context, part) for part in split_turn(turn.text)]
    for (turn, _, part), score in zip(
        cases, scorer([case[1] for case in cases], [case[2] for case in cases]), strict=True
    ):
        label = label_of(part, score["probabilities"])
        if label not in turn.labels and not (label.endswith("reflection") and turn.is_reflection):
            turn.labels = [other for other in turn.labels if other != "other"] + [label]
        turn.score = max(turn.score, score["score"])
    return reviewed


def review_conversation(pipeline: Any, turns: Sequence[Turn], track: Callable[[Any], Iterable[Any]] = iter) -> Review:
    """`track` wraps the slow steps in a progress bar."""
    if len(turns) > MAX_TURNS or sum(len(turn["text"]) for turn in turns) > MAX_CHARACTERS:
        raise ValueError(f"A review takes up to {MAX_TURNS:,} turns and {MAX_CHARACTERS:,} characters.")
    if {turn["speaker"] for turn in turns} != {"client", "counselor"}:
        raise ValueError("A review needs turns by both the client and the counselor.")
    review = Review(
        label_turns(pipeline.scorer, turns), notice_text(pipeline.resources), pipeline.model.config.model_version
    )
    for turn, is_risky in zip(review.turns, pipeline.safety.flags([turn["text"] for turn in turns]), strict=True):
        turn.is_risky = is_risky
    client = [turn for turn in review.turns if turn.speaker == "client" and not is_backchannel(turn.text)]
    for turn, is_change_talk in zip(
        client, find_change_talk([remove_disfluencies(turn.text) for turn in client]), strict=True
    ):
        turn.is_change_talk = is_change_talk and not turn.is_risky
    missed = [
        (turn, context)
        for turn in client
        if review.is_unreflected(turn)
        and not any(near.is_risky for near in review.turns[max(0, turn.number - CONTEXT_TURNS) : turn.number])
        and can_reflect(pipeline, context := context_before(turns, turn.number))
    ]
    for start in track(range(0, len(missed), SUGGESTIONS_AT_ONCE)):
        part = missed[start : start + SUGGESTIONS_AT_ONCE]
        for (turn, _), result in zip(part, pipeline([context for _, context in part], n=1), strict=True):
            turn.suggestion = next((reflection["text"] for reflection in result["reflections"]), None)
    return review


def can_reflect(pipeline: Any, context: list[Turn]) -> bool:
    try:
        pipeline.preprocess(context)
    except ValueError:  # such as one turn in another language, which must not stop the review
        return False
    return True
