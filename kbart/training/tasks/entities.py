"""The medical entity tagger: case reports, patients' reviews, and names put into lay sentences."""

import random
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator

from ...dialogue.corpora import read_rows, read_written
from ...mining.names import ENTITY_TYPES, NameFinder, read_seeds
from ...sources import fetch
from ..encoder_tasks import Tagged, encoder_task, span_scores
from ..recipe import Recipe
from ..task import Task

MACCROBAT_TYPES = {
    "Disease_disorder": "condition",
    "Sign_symptom": "condition",
    "Medication": "medication",
    "Diagnostic_procedure": "test",
    "Therapeutic_procedure": "treatment",
}
LAY_FRAMES = {
    "condition": "They told me I have {}.|My dad died of {}.|I'm scared of getting {} like my mom.|"
    "the {} is getting worse",
    "medication": "I tried {} last year.|My doctor put me on {} and I hate it.|"
    "i keep forgetting my {}|Does {} even work?",
    "test": "My {} came back high.|They want me to get the {} done.|the nurse checked my {} again|What's a {} for?",
    "treatment": "I don't want to end up on {}.|He had {} last spring.|they say i might need {}|The {} wears me out.",
}
LAY_SENTENCES_PER_TYPE = 500


class Settings(Recipe):
    pass


def read_maccrobat() -> dict[str, list[Tagged]]:
    """Sentences by split. There is no official one, so reports are split 8:1:1 by a hash of their names."""
    sentences = defaultdict(list)
    with zipfile.ZipFile(fetch("maccrobat/MACCROBAT2020.zip")) as archive:
        for name in sorted(name for name in archive.namelist() if re.search(r"(^|/)\d+\.ann$", name)):
            split = {0: "test", 1: "validation"}.get(zlib.crc32(name.rpartition("/")[2].encode()) % 10, "train")
            marks = re.findall(r"^T\d+\t(\w+) (\d+) (\d+)\t", archive.read(name).decode(), re.M)
            spans = [
                (int(start), int(end), MACCROBAT_TYPES[kind]) for kind, start, end in marks if kind in MACCROBAT_TYPES
            ]
            for line in re.finditer(r"\S.*", archive.read(name.replace(".ann", ".txt")).decode()):
                at = line.start()
                inside = [(start - at, end - at, kind) for start, end, kind in spans if at <= start < end <= line.end()]
                sentences[split].append((line.group(), inside))
    return sentences


def read_drug_names() -> list[str]:
    rows = read_rows(fetch("drugs/drugs_dictionary_medlineplus.csv"))
    names = {name.strip() for row in rows for name in [row["Common name"], *row["Synonyms"].split("|")]}
    return sorted(name for name in names if name.isalpha() and len(name) > 2)  # the drug "T" would match "don't"


def read_psytar(name: str, drugs: NameFinder) -> Iterator[Tagged]:
    """PsyTAR leaves drug names untagged, so they are tagged from the list."""
    for block in re.split(r"\n\s*\n", fetch(f"psytar/{name}.txt").read_text(encoding="utf-8").strip()):
        text = ""
        spans: list[tuple[int, int, str]] = []
        for word, _, tag in (line.partition("\t") for line in block.splitlines()):
            if tag != "O":
                start = spans.pop()[0] if tag.startswith("I") and spans else len(text)
                spans.append((start, len(text) + len(word), "condition"))
            text += f"{word} "
        yield text, spans + [(start, end, "medication") for start, end, _ in drugs.find(text)]


def lay_sentences(names: dict[str, list[str]], generator: random.Random) -> Iterator[Tagged]:
    for kind, frames in LAY_FRAMES.items():
        for name in generator.choices(names[kind], k=LAY_SENTENCES_PER_TYPE):
            before, after = generator.choice(frames.split("|")).split("{}")
            yield f"{before}{name}{after}", [(len(before), len(before) + len(name), kind)]


def build(recipe: Settings) -> Task:
    from lemminflect import getAllLemmas

    generator, reports, seeds = random.Random(recipe.seed), read_maccrobat(), read_seeds()
    drug_names = [name for name in read_drug_names() if not getAllLemmas(name.lower())]  # "Commit" is also a word
    drugs = NameFinder(drug_names)
    counts = Counter((text[start:end], kind) for text, spans in reports["train"] for start, end, kind in spans)
    names = {
        kind: [name for (name, own), count in counts.items() if own == kind and count > 2] for kind in ENTITY_TYPES
    }
    names["medication"] += drug_names
    known = {**dict.fromkeys(drug_names, "medication"), **seeds}
    finder = NameFinder(known)
    # Everyday talk, tagged from the lists, teaches that most of it names nothing medical.
    talk = [row["dialogue"][-1]["text"] for row in read_written() if row["split"] == "train"]
    everyday = [(text, [(start, end, known[name]) for start, end, name in finder.find(text)]) for text in talk]
    everyday = generator.sample(everyday, min(len(everyday), 2000))
    tests = {"maccrobat": reports["test"], "psytar": list(read_psytar("test", drugs))}
    return encoder_task(
        recipe,
        labels=ENTITY_TYPES,
        train=[*reports["train"], *read_psytar("train", drugs), *lay_sentences(names, generator), *everyday],
        validation=[*reports["validation"], *read_psytar("dev", drugs)],
        measure=lambda tagger: {name: span_scores(tagger, examples) for name, examples in tests.items()},
        tags=True,
    )
