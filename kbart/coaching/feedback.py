"""Feedback on one reply, for `kbart score` and the Practice tab."""

from collections.abc import Sequence
from typing import Any

from ..checkpoints import embedded_part
from ..hub.encoders import Encoder
from ..hub.parts import load_part
from ..hub.safety import SafetyCheck, notice_text
from ..hub.scoring import Scorer
from ..hub.turns import Turn, as_turns, last_client_index, tidy, words_of
from ..loading import model_source

MAX_REPLY_CHARACTERS = 5000


class Feedback:
    def __init__(self, scorer: Scorer, safety: SafetyCheck, resources: str | None = None) -> None:
        self.scorer, self.safety, self.resources = scorer, safety, resources

    @classmethod
    def load(cls, model: str | None = None) -> "Feedback":
        """Load only the two small models that feedback needs."""
        scorer, safety = (
            Encoder(
                *(
                    load_part(name, model_source(model), subfolder=name)
                    if model
                    else load_part(name, embedded_part(name))
                )
            )
            for name in ("scorer", "safety")
        )
        return cls(Scorer(scorer), SafetyCheck(safety))

    @staticmethod
    def check(dialogue: Any, reply: Any) -> tuple[list[Turn], str]:
        turns = as_turns(dialogue)
        last_client_index(turns)
        if not isinstance(reply, str) or not words_of(reply):
            raise ValueError("There is no reply to rate.")
        if len(reply) > MAX_REPLY_CHARACTERS:
            raise ValueError(f"The reply is over the limit of {MAX_REPLY_CHARACTERS:,} characters.")
        return turns, tidy(reply)

    def rate(self, cases: Sequence[tuple[list[Turn], str]]) -> list[dict[str, Any]]:
        dialogues, replies = zip(*cases, strict=True)
        return [
            {**score, "notice": notice_text(self.resources) if is_risky else None}
            for score, is_risky in zip(self.scorer(dialogues, replies), self.safety(dialogues), strict=True)
        ]
