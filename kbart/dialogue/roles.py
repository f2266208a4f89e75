"""Works out which speaker is the counselor, and refuses to guess."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from ..hub.turns import ROLES, words_of

LABELS = {
    **ROLES,
    **dict.fromkeys(("t", "th", "ther", "co", "dr", "interviewer", "psychologist", "dietitian"), "counselor"),
    **dict.fromkeys(("cl", "pt", "interviewee", "participant"), "client"),
}
# C is a client or a counselor, and P a patient or a practitioner. Only the other speaker's label can tell.
AMBIGUOUS = ("c", "p")
OTHER_ROLE = {"client": "counselor", "counselor": "client"}


class UnknownRoles(ValueError):
    def __init__(self, speakers: Sequence[str], problem: str = "Cannot tell who the counselor is") -> None:
        self.speakers = list(speakers)
        names = ", ".join(speakers[:10]) + (", …" if len(speakers) > 10 else "")
        super().__init__(f"{problem}. The speakers are: {names}. Name the counselor with --counselor NAME.")


def speaker_key(label: str) -> str:
    """What stays the same in a speaker's labels: not the letter case, an aside, or the turn's number in "T12"."""
    bare = re.sub(
        r"[(\[]([a-z ,]+)[)\]]$", lambda aside: aside[0] if aside[1] in LABELS else "", normalize("NFKC", label).strip()
    )
    return re.sub(r"^(t|c|p|th|cl|co) ?\d+$", r"\1", " ".join(words_of(bare))) or label


def role_of(label: str) -> str | None:
    """The role that a label states, as "Therapist", "Client 2" and "Ana (counselor)" do."""
    words = [word for word in speaker_key(label).split() if not word.isdigit()]
    # An initial or a title within a name states nothing: the client may be Dr Lee or Sam T.
    roles = {LABELS[word] for word in words if word in LABELS and (len(word) > 2 or len(words) == 1)}
    return roles.pop() if len(roles) == 1 else None


def assign_roles(speakers: Sequence[str], counselor: str | None = None) -> dict[str, str]:
    """Give each speaker a role. `counselor` is a label, or a part of one that only that speaker has."""
    if counselor:
        named = [speaker for speaker in speakers if speaker_key(speaker) == speaker_key(counselor)]
        named = named or [speaker for speaker in speakers if set(words_of(counselor)) <= set(words_of(speaker))]
        if len(named) != 1:
            raise UnknownRoles(speakers, f"{counselor!r} does not name exactly one speaker")
        if role_of(named[0]) == "counselor":
            named = [speaker for speaker in speakers if role_of(speaker) == "counselor"]
        return {speaker: "counselor" if speaker in named else "client" for speaker in speakers}
    keys = {speaker_key(speaker): speaker for speaker in speakers}
    if set(keys) == set(AMBIGUOUS):
        return {keys["c"]: "counselor", keys["p"]: "client"}
    roles = {speaker: role for speaker in speakers if (role := role_of(speaker))}
    # "T" beside "M" may be Tom and Maria.
    are_initials = all(len(key) == 1 for key in keys) and not set(keys) & set(AMBIGUOUS)
    if len(speakers) == 2 and len(roles) == 1 and not are_initials:
        (known,) = roles.values()
        roles = {speaker: roles.get(speaker, OTHER_ROLE[known]) for speaker in speakers}
    if len(roles) < len(speakers) or (len(speakers) > 1 and len(set(roles.values())) == 1):
        raise UnknownRoles(speakers)
    return roles
