"""The phrase tagger, distilled from spaCy's parse so that a checkpoint needs no parser."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...dialogue.corpora import read_annomi, read_pair, read_written
from ...dialogue.speech import is_backchannel, remove_disfluencies
from ...storage import build_once, cache_folder, fingerprint, fingerprint_files, read_jsonl, write_jsonl
from ..encoder_tasks import Tagged, encoder_task, span_scores
from ..recipe import Recipe
from ..task import Task

PARSER = "en_core_web_sm"
MAX_WORDS = 100
WORD = re.compile(r"\w+(?:'\w+)?")
COMPLEMENTS = {"prt", "dobj", "dative", "attr", "acomp", "oprd", "xcomp", "prep", "pobj", "pcomp"}


class Settings(Recipe):
    pass


def phrase_end(word: Any) -> int:
    """The last token of a word's chain of complements, which stops at punctuation and at another clause."""
    end = word.i
    for child in word.rights:
        if child.dep_ in COMPLEMENTS:
            between = word.doc[end + 1 : child.i]
            if any(token.is_punct and token.text != "-" for token in between):
                break
            end = phrase_end(child)
    return end


def top_level_phrases(document: Any) -> Iterator[tuple[int, int, str]]:
    """Each clause's verb with its complements, and the noun phrases outside those. A bare pronoun is no phrase."""
    taken: set[int] = set()
    verbs = (word for word in document if word.pos_ in ("VERB", "AUX") and word.dep_ not in ("aux", "auxpass", "amod"))
    spans = [(document[verb.i : phrase_end(verb) + 1], "VP") for verb in verbs]
    spans += [(chunk, "NP") for chunk in document.noun_chunks if chunk.root.pos_ != "PRON"]
    # The tagger labels whole words, where spaCy also makes tokens of halves: "'m", and the "did" of "didn't".
    words = list(WORD.finditer(document.text))
    for span, label in spans:
        if taken.isdisjoint(range(span.start, span.end)):
            taken.update(range(span.start, span.end))
            inside = [word for word in words if span.start_char <= word.start() and word.end() <= span.end_char]
            if inside and any(token.pos_ in ("VERB", "NOUN", "PROPN", "ADJ") for token in span):
                yield inside[0].start(), inside[-1].end(), label


def parse(texts: list[str]) -> list[Tagged]:
    def write(draft: Any) -> None:
        import spacy

        if not spacy.util.is_package(PARSER):
            raise ValueError(f"Training the phrase tagger needs spaCy's parser: python -m spacy download {PARSER}")
        documents = spacy.load(PARSER, exclude=["ner", "lemmatizer"]).pipe(texts)
        write_jsonl(draft, ((document.text, sorted(top_level_phrases(document))) for document in documents))

    rules = fingerprint_files([Path(__file__)])
    rows = read_jsonl(build_once(cache_folder() / "parses" / f"{fingerprint(PARSER, rules, texts)}.jsonl", write))
    return [(text, [tuple(span) for span in spans]) for text, spans in rows]


def build(recipe: Settings) -> Task:
    texts: dict[str, list[str]] = defaultdict(list)
    client_texts: dict[str, list[str]] = defaultdict(list)
    for conversation in read_annomi():
        for utterance in conversation.utterances:
            text = remove_disfluencies(utterance.text)
            if not is_backchannel(text) and len(text.split()) <= MAX_WORDS:
                texts[conversation.split].append(text)
                client_texts[conversation.split] += [text] * (utterance.speaker == "client")
    texts["train"] += [row["prompt"] for row in read_pair() if row["split"] == "train"]
    texts["train"] += [turn["text"] for row in read_written() if row["split"] == "train" for turn in row["dialogue"]]
    return encoder_task(
        recipe,
        labels=("NP", "VP"),
        train=parse(list(dict.fromkeys(texts["train"]))[: recipe.limit]),
        validation=parse(client_texts["validation"][: recipe.limit]),
        measure=lambda tagger: {
            split: span_scores(tagger, parse(client_texts[split][: recipe.limit])) for split in ("validation", "test")
        },
        tags=True,
    )
