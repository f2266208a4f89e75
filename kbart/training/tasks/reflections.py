"""K-BART: a dialogue and its knowledge in, a reflection out."""

import random
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

import torch
from transformers import AutoTokenizer

from ...checkpoints import write_model_folder
from ...dialogue.coded import coded_examples
from ...dialogue.examples import Example, build_examples
from ...hub.configuration_kbart import VARIANTS
from ...hub.modeling_kbart import KBartForConditionalGeneration
from ...hub.processing_kbart import IGNORED, KBartProcessor, pad
from ...knowledge.annotation import Knowledge, generated_knowledge, retrieved_knowledge, swap_knowledge
from ...knowledge.embedding import DEFAULT_ENCODER
from ...storage import fingerprint
from ..recipe import Recipe
from ..task import Row, Task, seq2seq_loss


class Settings(Recipe):
    variant: Literal["inplace", "+Att", "+Pos", "+Att&Pos"] = "+Att"
    max_length: int = 320

    view: Literal["clean", "paper"] = "clean"
    corpora: list[Literal["annomi", "pair", "written", "answered"]] = ["written", "answered"]
    transcripts: Path | None = None  # a coded file, or a folder of them, in place of the corpora
    columns: dict[str, str] = {}
    labels: dict[str, Literal["simple", "complex", "reflection"]] = {}
    counselor: str | None = None

    # The share of the dialogues that gets each kind of knowledge.
    knowledge: dict[Literal["none", "generated", "retrieved", "both"], float] = {"generated": 1.0}
    parts: dict[Literal["phrases", "comet", "scorer", "safety"], str] = {}  # in place of the embedded ones
    kb: list[str] = []
    retrieval: Literal["each", "average", "diff"] = "each"
    retrieval_count: int | None = None
    leave_out: list[str] = []
    encoder: str = DEFAULT_ENCODER
    control: bool = False  # give each dialogue another's knowledge


def load_examples(recipe: Settings) -> list[Example]:
    if recipe.transcripts:
        return coded_examples([recipe.transcripts], recipe.columns, recipe.labels, recipe.counselor, recipe.view)
    return build_examples(recipe.view, recipe.corpora)


def find_knowledge(examples: list[Example], recipe: Settings) -> list[Knowledge]:
    shares, generator = recipe.knowledge, random.Random(0)
    uses = generator.choices(list(shares), list(shares.values()), k=len(examples))
    found: list[Knowledge] = [[] for _ in examples]
    if wanted := [at for at, use in enumerate(uses) if use in ("generated", "both")]:
        dialogues = [examples[at]["dialogue"] for at in wanted]
        for at, own in zip(
            wanted, generated_knowledge(dialogues, recipe.parts.get("phrases"), recipe.parts.get("comet")), strict=True
        ):
            found[at] += own
    if wanted := [at for at, use in enumerate(uses) if use in ("retrieved", "both")]:
        from ...knowledge.retrieval import Retriever

        if not recipe.kb:
            raise ValueError("Retrieved knowledge needs a knowledge base, as in 'kb=[kb/counseling]'.")
        retriever = Retriever(recipe.kb, recipe.retrieval, recipe.retrieval_count, recipe.leave_out, recipe.encoder)
        dialogues, reflections = (
            [examples[at]["dialogue"] for at in wanted],
            [examples[at]["reflection"] for at in wanted],
        )
        for at, own in zip(wanted, retrieved_knowledge(dialogues, reflections, retriever), strict=True):
            found[at] += own
    return swap_knowledge(found) if recipe.control else found


def make_rows(examples: list[Example], recipe: Settings, processor: KBartProcessor, styled: bool) -> list[Row]:
    """A row is one dialogue with all its reflections, which share one pass through the encoder."""
    groups = [list(group) for _, group in groupby(examples, key=lambda one: (one["conversation"], one["dialogue"]))]
    if recipe.retrieval == "diff":  # the oracle's knowledge belongs to one reflection
        groups = [[example] for example in examples]
    if recipe.limit:
        groups = random.Random(0).sample(groups, min(len(groups), recipe.limit))
    rows = []
    for group, knowledge in zip(groups, find_knowledge([group[0] for group in groups], recipe), strict=True):
        targets = [processor.target(one["reflection"], one["style"] if styled else None) for one in group]
        rows.append({**processor(group[0]["dialogue"], knowledge), "targets": targets})
    return rows


def collate(rows: list[Row], processor: KBartProcessor, start_token_id: int) -> dict[str, Any]:
    targets = [target for row in rows for target in row["targets"]]
    return {
        **processor.collate(rows),
        "context_index": torch.tensor([number for number, row in enumerate(rows) for _ in row["targets"]]),
        "decoder_input_ids": pad(
            [[start_token_id, *target[:-1]] for target in targets], processor.tokenizer.pad_token_id
        ),
        "labels": pad([[IGNORED, *target[1:]] for target in targets], IGNORED),  # the first token is forced
    }


def build(recipe: Settings) -> Task:
    examples = load_examples(recipe)
    styled = (recipe.view == "clean" or bool(recipe.transcripts)) and {"simple", "complex"} <= {
        one["style"] for one in examples
    }
    tokenizer = AutoTokenizer.from_pretrained(recipe.backbone, revision=recipe.revision, trust_remote_code=False)
    processor = KBartProcessor(tokenizer, recipe.max_length)
    train, validation = (
        make_rows([one for one in examples if one["split"] == split], recipe, processor, styled)
        for split in ("train", "validation")
    )
    model = KBartForConditionalGeneration.from_bart(
        recipe.backbone,
        recipe.revision,
        **VARIANTS[recipe.variant],
        dropout=recipe.dropout,
        trained_knowledge=[use for use, share in recipe.knowledge.items() if share],
        trained_retrieval=recipe.retrieval,
        trained_styles=styled,
        model_version=f"kbart-{fingerprint(recipe.model_dump(exclude={'out'}), train)[:8]}",
    )
    if recipe.max_length > model.config.max_position_embeddings:
        raise ValueError(f"`max_length` is beyond the backbone's {model.config.max_position_embeddings} positions.")
    return Task(
        model=model,
        train=train,
        validation=validation,
        collate=partial(collate, processor=processor, start_token_id=model.config.decoder_start_token_id),
        loss=seq2seq_loss,
        save=lambda trained, folder: write_model_folder(trained, processor, folder, recipe.parts),
    )
