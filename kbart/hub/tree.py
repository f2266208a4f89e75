"""Lays a dialogue and its knowledge out as one row of tokens, with the two vectors that make it a tree."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .relations import RELATIONS
from .turns import Turn, last_client_index, tidy

MAX_KNOWLEDGE_ITEMS = 100
MAX_KNOWLEDGE_CHARACTERS = 2000
KNOWLEDGE_SHARE = 0.4  # of the input, which older turns cannot take from knowledge


@dataclass
class Tree:
    input_ids: list[int] = field(default_factory=list)
    branch_ids: list[int] = field(default_factory=list)
    anchor_ids: list[int] = field(default_factory=list)
    knowledge: list[dict[str, Any]] = field(default_factory=list)  # what there was room for

    def extend(self, ids: Sequence[int], branch: int = 0, anchor: int = 0) -> None:
        self.input_ids += ids
        self.branch_ids += [branch] * len(ids)
        self.anchor_ids += [anchor] * len(ids)


def branch_text(item: Mapping[str, Any]) -> str:
    relation = item["relation"]
    return f"{RELATIONS[relation].phrase if relation in RELATIONS else relation} {item['tail']}"


def as_knowledge(item: Any, turns: Sequence[Turn]) -> dict[str, Any]:
    """Read a sentence, or a triple. A triple whose head is in the dialogue gets a span, which makes it a branch."""
    if isinstance(item, str):
        item = {"text": item}
    elif isinstance(item, list | tuple) and len(item) == 3:
        item = dict(zip(("head", "relation", "tail"), item, strict=True))
    item = {key: value for key, value in item.items() if value is not None} if isinstance(item, Mapping) else {}
    is_triple = all(isinstance(item.get(key), str) for key in ("head", "relation", "tail"))
    if is_triple:
        item.setdefault("text", f"{item['head']} {branch_text(item)}")
    if not isinstance(item.get("text"), str):
        raise ValueError("A piece of knowledge is a sentence, or a triple with a `head`, a `relation` and a `tail`.")
    if len(item["text"]) > MAX_KNOWLEDGE_CHARACTERS:
        raise ValueError(f"A piece of knowledge is over the limit of {MAX_KNOWLEDGE_CHARACTERS:,} characters.")
    item.setdefault("source", "user")
    if "turn" in item:
        turn, start, end = (item.get(key) for key in ("turn", "start", "end"))
        if not (is_triple and turn in range(len(turns)) and isinstance(start, int) and isinstance(end, int)):
            raise ValueError("A branch is a triple with the `turn`, `start` and `end` of a phrase in the dialogue.")
    elif is_triple:
        pattern = re.compile(rf"(?<!\w){re.escape(tidy(item['head']))}(?!\w)", re.IGNORECASE)
        for index, spoken in enumerate(turns):
            for match in pattern.finditer(spoken["text"]):
                item.update(turn=index, start=match.start(), end=match.end())
    return item


class TreeBuilder:
    def __init__(self, tokenizer: Any, max_length: int, max_turns: int) -> None:
        self.tokenizer, self.max_length, self.max_turns = tokenizer, max_length, max_turns

    def tokenize(self, text: str) -> Any:
        # With `split_special_tokens`, a typed "</s>" is text. The leading space keeps a typed "Client:" apart from
        # the speaker's mark, which has none.
        return self.tokenizer(
            f" {text}", add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True, verbose=False
        )

    def build(self, turns: Sequence[Turn], knowledge: Sequence[Any]) -> Tree:
        if isinstance(knowledge, str | Mapping) or len(knowledge) > MAX_KNOWLEDGE_ITEMS:
            raise ValueError(f"`knowledge` must be a list of at most {MAX_KNOWLEDGE_ITEMS} sentences or triples.")
        items = [as_knowledge(item, turns) for item in knowledge]
        pieces = [(item, self._knowledge_ids(item)) for item in items if item["text"].strip()]
        reserved = min(sum(len(ids) for _, ids in pieces), int(KNOWLEDGE_SHARE * self.max_length))
        kept, room = self._fit_turns(turns, reserved)

        tree = Tree()
        tree.extend([self.tokenizer.bos_token_id])
        branches: dict[int, list[tuple[list[int], list[int]]]] = {index: [] for index in kept}
        for item, ids in pieces:
            phrase = self._phrase_tokens(item, kept)
            if len(ids) > room or ("turn" in item and not phrase):
                continue
            room -= len(ids)
            tree.knowledge.append(item)
            if phrase:
                branches[item["turn"]].append((phrase, ids))
            else:
                tree.extend(ids)
        for index in sorted(kept):
            tree.extend(self._mark(turns[index]))
            self._write_turn(tree, kept[index][0], branches[index])
        return tree

    def _mark(self, turn: Turn) -> list[int]:
        return self.tokenizer.encode(f"{turn['speaker'].capitalize()}:", add_special_tokens=False)

    def _knowledge_ids(self, item: Mapping[str, Any]) -> list[int]:
        if "turn" in item:
            return self.tokenize(tidy(branch_text(item))).input_ids
        return [*self.tokenize(tidy(item["text"])).input_ids, self.tokenizer.eos_token_id]

    def _fit_turns(self, turns: Sequence[Turn], reserved: int) -> tuple[dict[int, tuple[list[int], list[Any]]], int]:
        """The last client turn, or its end if that is all that fits, then the newest turns while they fit."""
        last = last_client_index(turns)
        recent = [index for index in reversed(range(len(turns))) if index != last and turns[index]["text"]]
        kept, room = {}, self.max_length - 1
        for index in [last, *recent][: self.max_turns]:
            encoding, overhead = self.tokenize(turns[index]["text"]), len(self._mark(turns[index])) + 1
            if index != last and len(encoding.input_ids) + overhead > room - reserved:
                break
            kept[index] = encoding.input_ids[overhead - room :], encoding.offset_mapping[overhead - room :]
            room -= len(kept[index][0]) + overhead
        return kept, room

    @staticmethod
    def _phrase_tokens(item: Mapping[str, Any], kept: Mapping[int, tuple[list[int], list[Any]]]) -> list[int]:
        if item.get("turn") not in kept:
            return []
        offsets = kept[item["turn"]][1]  # one further on than the text, for the leading space
        return [at for at, (start, end) in enumerate(offsets) if start - 1 < item["end"] and end - 1 > item["start"]]

    def _write_turn(self, tree: Tree, ids: list[int], branches: list[tuple[list[int], list[int]]]) -> None:
        # A token has one anchor, so phrases that overlap become one.
        phrases: list[tuple[int, int, list[list[int]]]] = []
        for tokens, branch in sorted(branches, key=lambda pair: pair[0][0]):
            start, end, siblings = phrases.pop() if phrases and tokens[0] < phrases[-1][1] else (tokens[0], 0, [])
            phrases.append((start, max(end, tokens[-1] + 1), [*siblings, branch]))
        written = 0
        for start, end, siblings in phrases:
            anchor = max(tree.anchor_ids) + 1
            tree.extend(ids[written:start])
            tree.extend(ids[start:end], anchor=anchor)
            for branch in siblings:
                tree.extend(branch, branch=max(tree.branch_ids) + 1, anchor=anchor)
            written = end
        tree.extend([*ids[written:], self.tokenizer.eos_token_id])
