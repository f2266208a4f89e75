"""Draws what K-BART reads: the phrases, the sentence tree and the visibility matrix."""

from collections import defaultdict
from itertools import groupby
from typing import Any

import torch

from ..hub.modeling_kbart import soft_positions, visibility
from ..hub.turns import CONTEXT_TURNS, Turn
from ..rendering import render


def draw_phrases(turns: list[Turn], knowledge: list[dict[str, Any]]) -> str:
    drawn = []
    for index, turn in list(enumerate(turns))[-CONTEXT_TURNS:]:
        own = [item for item in knowledge if item.get("turn") == index]
        edges = sorted({0, len(turn["text"]), *(item[edge] for item in own for edge in ("start", "end"))})
        pieces = [
            (turn["text"][start:end], [item["text"] for item in own if item["start"] <= start < item["end"]])
            for start, end in zip(edges, edges[1:], strict=False)
        ]
        drawn.append((turn["speaker"], pieces))
    return render("phrases", turns=drawn)


def draw_tree(pipeline: Any, turns: list[Turn], knowledge: list[dict[str, Any]]) -> str:
    tree, tokenizer = pipeline.processor.tree(turns, knowledge), pipeline.processor.tokenizer
    branches, anchors = torch.tensor([tree.branch_ids]), torch.tensor([tree.anchor_ids])
    nodes: list[dict[str, Any]] = []
    for token_id, branch, anchor, position in zip(
        tree.input_ids, tree.branch_ids, tree.anchor_ids, soft_positions(branches)[0].tolist(), strict=True
    ):
        token = tokenizer.decode([token_id])
        if branch:
            nodes[-1]["branches"][branch].append((token, position))
        else:
            nodes.append({"token": token, "position": position, "is_anchor": anchor, "branches": defaultdict(list)})
    runs = []
    for row, cells in enumerate(visibility(branches, anchors)[0].tolist()):
        start = 0
        for is_visible, run in groupby(cells):
            width = len(list(run))
            runs += [(row, start, width, tree.branch_ids[row])] * is_visible
            start += width
    return render(
        "tree", nodes=nodes, runs=runs, size=len(tree.input_ids), uses_positions=pipeline.model.config.soft_positions
    )
