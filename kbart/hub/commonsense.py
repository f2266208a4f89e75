"""Generated knowledge: the client's phrases, completed by COMET into branches."""

import math
import re
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

from .decoding import BeamSearch, Hypothesis
from .encoders import Encoder, Span
from .heads import FUNCTION_WORDS, LINKS, shorten
from .processing_kbart import pad
from .relations import RELATIONS
from .turns import CONTEXT_TURNS, Turn, words_of

# Noun phrases get physical relations, verb phrases events and feelings: the first that this COMET knows.
# On real speech, fewer than half of the tails for goals, prerequisites, intents and wants are plausible.
PHRASE_RELATIONS = {"NP": ("UsedFor", "CapableOf"), "VP": ("Causes", "xReact", "HasSubevent")}
RELATIONS_PER_PHRASE = 2
MAX_PHRASES = 6
MAX_BRANCHES = 6
MAX_TAIL_TOKENS = 6
MAX_HEAD_CHARACTERS = 60
TAGGED_CHARACTERS = 1200  # from the end of a turn: more than the model reads
MIN_CONFIDENCE = 0.28  # unless a COMET names its own
# What COMET answers when it has not understood the head.
STOCK_TAILS = "happy|satisfied|relieved|excited|connected|accomplished|tired|guilty|poor sleep|death|get drunk".split(
    "|"
)
STOCK_MARGIN = 0.2
QUERY_BATCH = 192
CACHED_QUERIES = 20_000
HUB_COMET_PROMPT = "{head} {relation} [GEN]"
INSULTS = re.compile(
    r"\b(stupid\w*|idiot\w*|dumb\w*|moron\w*|retard\w*|lazy|laziness|losers?|ugly|fat|crazy|insane|evil|disgusting|"
    r"gross|pathetic|worthless|useless|selfish|weak|fool\w*|jerk|slut|whore|bitch\w*|ass(hole)?s?|fuck\w*|shit\w*|"
    r"crap|gay|junkie|drunkard|sin|sinful|suicide|kill\w*|murder\w*|rape|sex\w*|orgasm|masturbat\w*)\b"
)


def is_informative(head: str, tail: str) -> bool:
    """False for a tail that is empty, only repeats the head, or would insult a client."""
    content = [word for word in words_of(tail) if word not in FUNCTION_WORDS | LINKS | {"none", "person"}]
    stems = [word[: max(3, min(4, len(word) - 1))] for word in words_of(head)]
    return any(not word.startswith(tuple(stems)) for word in content) and not INSULTS.search(tail.lower())


class Comet:
    def __init__(self, model: Any, tokenizer: Any, exact: bool = False) -> None:
        if model.config.model_type != "bart":
            raise ValueError(f"A COMET must be a BART model, and {model.name_or_path} is {model.config.model_type}.")
        self.engine, self.tokenizer = BeamSearch(model, exact), tokenizer
        self.prompt = getattr(model.config, "comet_prompt", HUB_COMET_PROMPT)
        self.relations = getattr(model.config, "comet_relations", list(RELATIONS))
        self.min_confidence = getattr(model.config, "comet_min_confidence", MIN_CONFIDENCE)

    def encode(self, queries: Sequence[tuple[str, str]]) -> dict[str, Any]:
        prompts = [
            self.prompt.format(head=head, relation=name, phrase=RELATIONS[name].phrase) for head, name in queries
        ]
        ids = self.tokenizer(prompts).input_ids
        return {
            "input_ids": pad(ids, self.tokenizer.pad_token_id),
            "attention_mask": pad([[1] * len(row) for row in ids], 0),
        }

    def complete(self, queries: Sequence[tuple[str, str]], beams: int = 1) -> list[list[tuple[str, float]]]:
        """The best `(tail, confidence)` pairs for each `(head, relation)`. A tail that was cut off has confidence 0."""
        found: list[list[Hypothesis]] = []
        size = max(1, QUERY_BATCH // beams)
        for start in range(0, len(queries), size):
            inputs = self.encode(queries[start : start + size])
            searches = self.engine.search(inputs, [self.tokenizer.bos_token_id], beams, MAX_TAIL_TOKENS)
            found += [search[0] for search in searches]
        return [[self._read(tail) for tail in tails] for tails in found]

    def _read(self, tail: Hypothesis) -> tuple[str, float]:
        text = self.tokenizer.decode(tail.ids, skip_special_tokens=True).strip()
        return text, math.exp(tail.log_probability) * tail.finished


class Commonsense:
    def __init__(self, tagger: Encoder, comet: Comet) -> None:
        self.tagger, self.comet = tagger, comet
        self.answers: OrderedDict[tuple[str, str], tuple[str, float]] = OrderedDict()
        self.relations = {
            kind: [name for name in names if name in comet.relations][:RELATIONS_PER_PHRASE]
            for kind, names in PHRASE_RELATIONS.items()
        }

    def __call__(self, dialogues: Sequence[Sequence[Turn]]) -> list[list[dict[str, Any]]]:
        """The branches of each dialogue, from one batched call to the tagger and one to COMET."""
        phrases = self.find_phrases(dialogues)
        wanted = {
            (head, name) for own in phrases for head, (_, span) in own.items() for name in self.relations[span.label]
        }
        missing = sorted(wanted - self.answers.keys(), key=lambda query: (len(query[0]), query))
        self.answers.update(zip(missing, (tails[0] for tails in self.comet.complete(missing)), strict=True))
        branches = [self._choose(own) for own in phrases]
        while len(self.answers) > CACHED_QUERIES:
            self.answers.popitem(last=False)
        return branches

    def find_phrases(self, dialogues: Sequence[Sequence[Turn]]) -> list[dict[str, tuple[int, Span]]]:
        """For each dialogue, the client's latest phrases that have content, as `head: (turn, span)`."""
        places = [
            (number, index, max(0, len(turns[index]["text"]) - TAGGED_CHARACTERS))
            for number, turns in enumerate(dialogues)
            for index in reversed(range(max(0, len(turns) - CONTEXT_TURNS), len(turns)))
            if turns[index]["speaker"] == "client"
        ]
        texts = [dialogues[number][index]["text"][skipped:] for number, index, skipped in places]
        phrases: list[dict[str, tuple[int, Span]]] = [{} for _ in dialogues]
        for (number, index, skipped), text, spans in zip(places, texts, self.tagger.tag(texts), strict=True):
            for span in reversed(spans):
                head = shorten(text[span.start : span.end])
                if 0 < len(head) <= MAX_HEAD_CHARACTERS and len(phrases[number]) < MAX_PHRASES:
                    moved = span._replace(start=span.start + skipped, end=span.end + skipped)
                    phrases[number].setdefault(head, (index, moved))
        return phrases

    def _choose(self, phrases: dict[str, tuple[int, Span]]) -> list[dict[str, Any]]:
        branches: list[dict[str, Any]] = []
        for head, (turn, span) in phrases.items():
            for relation in self.relations[span.label]:
                tail, confidence = self.answers[head, relation]
                is_new = all(tail != branch["tail"] for branch in branches)
                needed = self.comet.min_confidence + STOCK_MARGIN * (tail in STOCK_TAILS)
                if confidence >= needed and is_new and is_informative(head, tail):
                    branches.append(
                        {
                            "text": f"{head} {RELATIONS[relation].phrase} {tail}",
                            "source": "comet",
                            "head": head,
                            "relation": relation,
                            "tail": tail,
                            "confidence": round(confidence, 2),
                            "turn": turn,
                            "start": span.start,
                            "end": span.end,
                        }
                    )
        return branches[:MAX_BRANCHES]
