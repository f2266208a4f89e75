"""A dialogue in the one form that the rest of the code reads."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

CONTEXT_TURNS = 5
MAX_DIALOGUE_CHARACTERS = 200_000
ROLES = {
    **dict.fromkeys(("client", "patient", "user", "counselee", "coachee", "seeker"), "client"),
    **dict.fromkeys(
        "counselor counsellor therapist assistant clinician coach practitioner provider doctor nurse helper".split(),
        "counselor",
    ),
}


class Turn(TypedDict):
    speaker: str
    text: str


def tidy(text: str) -> str:
    """Straight quotes and single spaces, so that the way a text was typed does not change the result."""
    text = text.translate({0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"', 0x200B: None, 0xFEFF: None})
    return " ".join(re.sub(r"[\x00-\x1f\ud800-\udfff]", " ", text).split())


def as_turns(dialogue: Any) -> list[Turn]:
    """Read a client's statement, `speaker`/`text` turns or `role`/`content` messages."""
    if isinstance(dialogue, str):
        dialogue = [{"speaker": "client", "text": dialogue}]
    if not isinstance(dialogue, Sequence) or not all(isinstance(turn, Mapping) for turn in dialogue):
        raise ValueError('A dialogue is a string, or a list of turns like {"speaker": "client", "text": "…"}.')
    turns, characters = [], 0
    for number, turn in enumerate(dialogue, start=1):
        speaker = str(turn.get("speaker", turn.get("role"))).strip().lower()
        text = turn.get("text", turn.get("content"))
        if speaker == "system":
            continue
        if speaker not in ROLES:
            raise ValueError(f'Turn {number} needs a `speaker`, either "client" or "counselor".')
        if not isinstance(text, str):
            raise ValueError(f"Turn {number} needs a `text` that is a string.")
        characters += len(text) + 1
        if characters > MAX_DIALOGUE_CHARACTERS:
            raise ValueError(f"The dialogue is over the limit of {MAX_DIALOGUE_CHARACTERS:,} characters.")
        turns.append(Turn(speaker=ROLES[speaker], text=tidy(text)))
    return turns


def last_client_index(turns: Sequence[Turn]) -> int:
    for index in reversed(range(len(turns))):
        if turns[index]["speaker"] == "client" and any(map(str.isalnum, turns[index]["text"])):
            return index
    raise ValueError("There is nothing to reflect: the client has not said anything.")


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:'\w+)?", text.lower())
