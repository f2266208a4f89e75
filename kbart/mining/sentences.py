"""Stage 4: the sentences that name an entity and make sense away from their page."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import sentencex
from datasketch import MinHash, MinHashLSH

from ..hub.heads import FUNCTION_WORDS
from ..hub.turns import tidy, words_of
from .library import Page
from .names import NameFinder
from .queries import Query

SENTENCE_WORDS = range(5, 41)
NEAR_DUPLICATE = 0.75
CONNECTIVE = re.compile(
    r"^(?:However|For example|For instance|In addition|Additionally|Also|In fact|But|And|Thus|Therefore|In turn),? "
)
LIST_DEBRIS = re.compile(
    r" [-–•*] |^[-–•*\d(]|[:|{}<>\[\]]| {3}|\b(?:includ(?:e|es|ing)|are|as|by|to|of) (?:A|An|The) "
)
BOILERPLATE = re.compile(
    r"https?:|www\.|\b(?:click|video|website|cookies?|copyright|subscribe|more information|learn more|fact sheet|"
    r"this (?:page|article|section)|see the|figure|table|NIH|NINDS|NIDDK|NHLBI|clinical trials?)\b",
    re.IGNORECASE,
)
LEANS_ON_CONTEXT = re.compile(
    r"^(?:It|Its|They|Those|Have|Are|Symptoms (?:may|can|include|often)|"
    r"Signs and symptoms (?:may|can|include)|Their|He|She|That|Such|Others?|Another|Both|Each|Here|Then|So|Or|"
    r"Instead|As a result|One|"
    r"(?:Some|Many|Most) (?:are|can|may|cause|have))\b|\b(?:[Tt]his|[Tt]hese|following|above|below|latter|"
    r"[Tt]he (?:disease|disorder|condition|syndrome|infection|procedure|test|virus|problem|treatment|medicine|drug)s?|"
    r"[Aa]ffected (?:individual|people|infant|male|female|child)\w*)\b"
)
OFF_TOPIC = re.compile(r"\b(?:genes?|mutations?|chromosom\w+|autosomal|alleles?)\b", re.IGNORECASE)
RUN_TOGETHER = re.compile(r"\b[a-z]+\)? ([A-Z][a-z]+)\b")
# These read as causal to the classifier, but only list signs, count deaths or report a belief.
ONLY_LOOKS_CAUSAL = re.compile(
    r"\b(?:(?:signs?|symptoms?) of .*(?:include|are)|an? (?:common )?(?:sign|symptom) of|causes? of death|"
    r"people (?:worry|think|believe)|myths?)\b",
    re.IGNORECASE,
)
UNNAMED = re.compile(r"\b[Tt]he (?:resulting|(?:\w+ )(?:disorder|condition|procedure))\b|^If it\b|^[^,]*, their\b")
LOST_DASH = re.compile(r"[a-z]\)[a-z]|[a-z]{4}(?:such as|also|which|including|usually)\b")
ABBREVIATION = re.compile(r"(?<!\()\b[A-Z][A-Z\d]{1,5}(?=s?\b)")


def lower_case_words(text: str) -> set[str]:
    return set(re.findall(r"\b[a-z]+\b", text))


def is_run_together(sentence: str, page_words: set[str]) -> bool:
    """List items and headings that lost their line breaks leave capitals on words that the page has in lower case."""
    capitals = [word.lower() for word in RUN_TOGETHER.findall(sentence)]
    return len(capitals) > 2 or any(word in page_words or word in FUNCTION_WORDS for word in capitals)


def page_sentences(text: str) -> Iterator[str]:
    page_words = lower_case_words(text)
    for line in text.splitlines():
        for raw in sentencex.segment("en", line) if line.strip() else ():
            if LIST_DEBRIS.search(raw.strip()):
                continue
            sentence = re.sub(r" (?=[,.;)])|(?<=\() ", "", tidy(raw))
            if not (sentence[:1].isupper() and sentence.endswith(".") and len(sentence.split()) in SENTENCE_WORDS):
                continue
            sentence = CONNECTIVE.sub("", sentence)
            sentence = sentence[0].upper() + sentence[1:]
            is_unfit = "?" in sentence or any(
                rule.search(sentence) for rule in (BOILERPLATE, LEANS_ON_CONTEXT, OFF_TOPIC)
            )
            if not is_unfit and not is_run_together(sentence, page_words):
                yield sentence


def stands_alone(sentence: str, entities: list[str], page_words: set[str]) -> bool:
    has_heading = any(word.istitle() and word.lower() in page_words for word in sentence.split()[1:3])
    unexplained = set(ABBREVIATION.findall(sentence)) - set(re.findall(r"\w+", " ".join(entities).upper()))
    is_unfit = any(rule.search(sentence) for rule in (ONLY_LOOKS_CAUSAL, UNNAMED, LOST_DASH))
    return not (has_heading or unexplained or is_unfit)


def candidate_rows(page: Page, queries: list[Query], finder: NameFinder) -> Iterator[dict[str, Any]]:
    """A row for each sentence that names an entity whose query found the page."""
    page_words = lower_case_words(page.text) | FUNCTION_WORDS
    for sentence in page_sentences(page.text):
        entities = list(dict.fromkeys(name for *_, name in finder.find(sentence)))
        asked = [query for entity in entities for query in queries if query.entity == entity]
        if asked and stands_alone(sentence, entities, page_words):
            cued = (q for q in asked if re.search(q.cue.replace("{}", re.escape(q.entity)), sentence, re.IGNORECASE))
            query = next(cued, asked[0])
            yield {
                "text": sentence,
                "entities": entities,
                "entity_type": query.entity_type,
                "query": query.text,
                "relation": query.relation,
                "source_url": page.url,
                "licence": page.licence,
            }


def without_near_duplicates(rows: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    # The index only proposes pairs, at a lower threshold. Their true overlap decides.
    index, blank = MinHashLSH(threshold=NEAR_DUPLICATE - 0.15, num_perm=64), MinHash(num_perm=64)
    kept: list[set[str]] = []
    for row in rows:
        words, signature = set(words_of(row["text"])), blank.copy()
        signature.update_batch([word.encode() for word in words])
        if all(len(words & kept[at]) / len(words | kept[at]) < NEAR_DUPLICATE for at in index.query(signature)):
            index.insert(len(kept), signature)
            kept.append(words)
            yield row
