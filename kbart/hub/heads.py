"""Cuts a spoken phrase down to the few content words that COMET's training heads are made of."""

import re

MAX_HEAD_WORDS = 4

LINKS = frozenset("to of in on at for with from about by into out up off over down around back without".split())
FUNCTION_WORDS = frozenset(
    """a an the this that these those some any all every each both no another other such own same
    i me my mine myself you your yours yourself he him his she her it its itself we us our they them their one ones
    something anything nothing everything someone somebody anyone anybody everyone everybody nobody thing things stuff
    be am is are was were been being do does did done doing have has had having will would can could should shall may
    might must haven hasn didn don doesn isn wasn couldn wouldn not never cannot im ive dont cant wont didnt doesnt isnt
    and or but so if as than then there here what
    which who how when where why like just really very too much many more most less way lot lots bit little kind kinda
    sort sorta pretty quite even still also always ever actually probably maybe definitely only already again now
    anymore well enough else um uh yeah oh okay right sometimes usually honestly""".split()
)
# Noises, fillers and a transcriber's notes.
NOISES = frozenset(
    """mm mmm hm hmm mhm huh ah aw er erm ooh shh shhh wow yes yep yup nope ok alright please because chuckles laughs
    laughter sighs crosstalk inaudible unintelligible""".split()
)
# "Want to quit smoking" is about quitting.
LIGHT_VERBS = frozenset(
    """want wants wanted wanna need needs needed try tries tried trying gonna gotta think thought thinking know knew
    knows guess mean means suppose supposed say says said saying seem seems keep keeps kept start starts started used
    able let wish sure""".split()
)
# These say something only together with another word.
EMPTY_ALONE = frozenset(
    """go goes going went gone get gets getting got make makes making made take takes taking took come comes came put
    see look feel feels felt feeling tell tells told give gave happen happens happened time times day days""".split()
)


def shorten(phrase: str) -> str:
    """Return the head for a phrase ("been smoking way too much" gives "smoking"), or "" if it has no content."""
    bare = re.sub(r"\w+n['’]t\b|['’]\w+", " ", phrase.lower())
    words: list[str] = []
    for word in re.findall(r"[^\W\d_]\w*", bare):
        if word in FUNCTION_WORDS or word in LIGHT_VERBS or word in NOISES or word in words[-1:]:
            continue
        if word not in LINKS or (words and words[-1] not in LINKS):
            words.append(word)
    words = words[:MAX_HEAD_WORDS]
    while words and words[-1] in LINKS - {"out", "up", "down", "back"}:
        words.pop()
    return "" if set(words) <= EMPTY_ALONE | LINKS else " ".join(words)
