"""COMET: BART completes (head, relation) with a tail."""

import random
import re
import zlib
from functools import partial
from typing import Any

import torch
from lemminflect import getAllInflections
from transformers import AutoTokenizer, BartConfig, BartForConditionalGeneration, DataCollatorForSeq2Seq

from ...hub.commonsense import MIN_CONFIDENCE
from ...hub.heads import shorten
from ...hub.relations import RELATIONS
from ...knowledge.triples import Triple, read_conceptnet_100k, read_written_triples
from ...sources import fetch
from ..comet_figures import measure_comet
from ..recipe import Recipe
from ..task import IGNORED, Row, Task, seq2seq_loss

PROMPT = "{head} {phrase}"
EVENT_RELATIONS = {"Causes", "MotivatedByGoal", "HasPrerequisite", "HasSubevent", "UsedFor", "HasFirstSubevent"}
INFLECTED_SHARE = 0.5
MAX_TAIL_TOKENS = 10


class Settings(Recipe):
    atomic: int = 0  # how many of ATOMIC's feelings, wants and intents to add
    sample: int | None = None  # use only this many of ConceptNet's and ATOMIC's triples
    written: int = 0  # how many times to add our model-written tails
    min_confidence: float = MIN_CONFIDENCE  # of a tail that is to become a branch


def inflect(triple: Triple, generator: random.Random) -> Triple:
    """ConceptNet's heads are lemmas and speech is not, so some become "smoking", "smoked" or "cigarettes"."""
    words = triple.head.split()
    if generator.random() < INFLECTED_SHARE:
        verb = getAllInflections(words[0], "VERB") if triple.relation in EVENT_RELATIONS else {}
        if verb:
            words[0] = verb.get(generator.choice(["VBG", "VBG", "VBD", "VBZ"]), words)[0]
        if not verb or (len(words) > 1 and generator.random() < 0.3):
            words[-1] = getAllInflections(words[-1], "NOUN").get("NNS", words[-1:])[0]
    return triple._replace(head=" ".join(words))


def read_atomic() -> list[Triple]:
    """The training side of ATOMIC, split by head, without its names, blanks and empty tails."""
    names = re.compile(r"\b(john|tom|person ?[xyz]|[xyz])\b", re.IGNORECASE)
    triples = []
    for name in ("atomic/valid.txt", "atomic/test.txt"):
        for line in fetch(name).read_text(encoding="utf-8").splitlines():
            event, relation, tail = line.split("\t")
            tail = tail.lower().strip(" .").removeprefix("to ")
            held_out = zlib.crc32(event.encode()) % 20 == 0
            if relation not in RELATIONS or held_out or "  " in event or event.endswith(" "):
                continue
            head = shorten(names.sub("", event))
            if head and tail not in ("", "none") and not names.search(tail):
                triples.append(Triple(head, relation, tail))
    return list(dict.fromkeys(triples))


def encode(triples: list[Triple], tokenizer: Any) -> list[Row]:
    prompts = [PROMPT.format(head=head, phrase=RELATIONS[relation].phrase) for head, relation, *_ in triples]
    tails = tokenizer([f" {triple.tail}" for triple in triples]).input_ids
    return [{"input_ids": ids, "labels": tail} for ids, tail in zip(tokenizer(prompts).input_ids, tails, strict=True)]


def collate(rows: list[Row], pad: DataCollatorForSeq2Seq) -> dict[str, torch.Tensor]:
    batch = pad(rows)
    batch["labels"][:, 0] = IGNORED  # <s> is forced, not predicted
    return batch


def build(recipe: Settings) -> Task:
    generator = random.Random(recipe.seed)
    triples = [inflect(triple, generator) for triple in read_conceptnet_100k("train")]
    if recipe.atomic:
        atomic = read_atomic()
        triples += generator.sample(atomic, min(recipe.atomic, len(atomic)))
    relations = sorted({triple.relation for triple in triples})
    if recipe.sample is not None:
        triples = generator.sample(triples, min(recipe.sample, len(triples)))
    triples += recipe.written * read_written_triples()
    generator.shuffle(triples)
    config = BartConfig.from_pretrained(
        recipe.backbone, revision=recipe.revision, dropout=recipe.dropout, attention_dropout=0.0, activation_dropout=0.0
    )
    config.update({"comet_prompt": PROMPT, "comet_relations": relations, "comet_min_confidence": recipe.min_confidence})
    model = BartForConditionalGeneration.from_pretrained(recipe.backbone, revision=recipe.revision, config=config)
    tokenizer = AutoTokenizer.from_pretrained(recipe.backbone, revision=recipe.revision)
    return Task(
        model=model,
        train=[row for row in encode(triples, tokenizer) if len(row["labels"]) <= MAX_TAIL_TOKENS],
        validation=encode(read_conceptnet_100k("validation"), tokenizer),
        collate=partial(collate, pad=DataCollatorForSeq2Seq(tokenizer, model)),
        loss=seq2seq_loss,
        save=lambda trained, folder: (trained.save_pretrained(folder), tokenizer.save_pretrained(folder)),
        measure=measure_comet,
    )
