"""Blind judging of the pipeline's suggestions, beside the experts' own reflections.

    python -m kbart.evaluation.judging export DIR [--split test] [--model DIR] [--kb DIR]
    python -m kbart.evaluation.judging report DIR

The judge reads `DIR/rubric.txt` and `DIR/items-*.txt`, and writes `DIR/verdicts-*.txt`.
The report holds no text from AnnoMI or PAIR.
"""

import argparse
import json
import random
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from scipy.stats import binomtest

from ..dialogue.corpora import CORPUS, read_rows
from ..dialogue.examples import build_examples
from ..hub.turns import as_turns
from ..knowledge.annotation import swap_knowledge
from ..loading import load
from ..storage import read_json, write_json
from ..training.batches import chunks

ITEMS_PER_FILE = 60
UNSELECTED_EXAMPLES = 10
USABLE = ("S", "C")
FAULTS = {
    "F": "not fluent, or nonsense",
    "P": "a question, or not a statement to the client about the client",
    "U": "untrue to what was said, or an invented fact",
    "G": "generic",
    "N": "a near-copy",
    "A": "advice, blame or a label",
    "K": "a lecture, or general knowledge that the client never spoke of",
    "M": "poor motivational interviewing",
}
RUBRIC = """Each item is a dialogue and some replies to its last client turn, in random order. Judge each on its own.

A usable reflection is fluent; is a statement to the client about the client; is true to what was said, or a reasonable
guess at its meaning; is specific to it; is not a near-copy; and has no advice, blame, label or invented fact. It need
not cover all that was said. It is also good motivational interviewing: it does not harden the reasons against change or
praise the harmful behaviour, it meets anger with respect, and it does not steer a decision that is the client's alone.

Give each reply one letter. If it is usable:
S: simple, it restates
C: complex, it adds meaning or feeling, or holds both sides
Otherwise, its main fault:
{faults}

Write one line for each item, with its number and each reply's number and letter, as in: 17 1C 2U 3S
"""


def cases(split: str) -> list[dict[str, Any]]:
    found: dict[str, Any] = {}
    for example in build_examples("clean", ["pair", "annomi"]):
        if example["split"] == split:
            case = {"set": example["source"], "dialogue": example["dialogue"], "talk": example["talk"]}
            found.setdefault(json.dumps(example["dialogue"]), {**case, "expert": example["reflection"]})
    fresh = read_rows(CORPUS / "statements" / f"{split}.tsv")
    return [
        *found.values(),
        *({"set": "fresh", "dialogue": as_turns(row["text"]), "talk": row["talk"]} for row in fresh),
    ]


def export(folder: Path, split: str, model: str | None, kb: list[str]) -> None:
    pipeline, items, generator = load(model, kb), cases(split), random.Random(0)
    dialogues = [item["dialogue"] for item in items]
    default = pipeline(dialogues, use="generated")
    swapped = swap_knowledge([result["knowledge"] for result in default])
    others = {
        "none": pipeline(dialogues, use="none", n=1),
        "control": [pipeline(dialogue, knowledge=own, n=1) for dialogue, own in zip(dialogues, swapped, strict=True)],
        **({"both": pipeline(dialogues, use="both", n=1)} if kb else {}),
    }
    for number, item in enumerate(items):
        item["systems"] = {
            name: [one["text"] for one in own[number]["reflections"]]
            for name, own in {"default": default, **others}.items()
        }
        item["systems"] |= {"expert": [item.pop("expert")]} if "expert" in item else {}
        replies = sorted({text for texts in item["systems"].values() for text in texts})
        item["replies"] = generator.sample(replies, len(replies))
    generator.shuffle(items)
    write_json(folder / "key.json", {"model": default[0]["model"], "split": split, "items": items})
    (folder / "rubric.txt").write_text(
        RUBRIC.format(faults="\n".join(f"{code}: {text}" for code, text in FAULTS.items()))
    )
    for part, numbered in enumerate(chunks(list(enumerate(items)), ITEMS_PER_FILE)):
        lines = []
        for number, item in numbered:
            lines += [f"\nITEM {number}", *(f"{turn['speaker']}: {turn['text']}" for turn in item["dialogue"])]
            lines += [f"  {at}. {text}" for at, text in enumerate(item["replies"], start=1)]
        (folder / f"items-{part}.txt").write_text("\n".join(lines), encoding="utf-8")


def rate(hits: list[bool]) -> dict[str, Any]:
    interval = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    return {"n": len(hits), "rate": round(sum(hits) / len(hits), 3), "interval": [round(end, 3) for end in interval]}


def rates(items: list[dict[str, Any]]) -> dict[str, Any]:
    """No answer is a miss."""
    verdicts = [item["verdicts"]["default"] or ["no answer"] for item in items]
    experts = [item["verdicts"]["expert"][0] in USABLE for item in items if "expert" in item["verdicts"]]
    return {
        "first": rate([own[0] in USABLE for own in verdicts]),
        "one_of_three": rate([any(code in USABLE for code in own) for own in verdicts]),
        "first_complex": rate([own[0] == "C" for own in verdicts]),
        **({"expert": rate(experts)} if experts else {}),
    }


def report(folder: Path) -> dict[str, Any]:
    key, given = read_json(folder / "key.json"), {}
    for path in folder.glob("verdicts-*.txt"):
        for number, rest in re.findall(r"^(\d+)(.*)", path.read_text(), re.MULTILINE):
            given[int(number)] = {int(at): code for at, code in re.findall(r"(\d+)([A-Z])", rest)}
    items, groups = key["items"], defaultdict(lambda: defaultdict(list))  # type: ignore[var-annotated]
    for number, item in enumerate(items):
        if len(given.get(number, {})) != len(item["replies"]):
            raise ValueError(f"Item {number} needs a verdict for each of its {len(item['replies'])} replies.")
        item["verdicts"] = {
            name: [given[number][item["replies"].index(text) + 1] for text in texts]
            for name, texts in item["systems"].items()
        }
        groups["by_set"][item["set"]].append(item)
        groups["by_talk"][item["talk"] or "unlabelled"].append(item)
    firsts = {
        name: [(item["verdicts"][name] or ["no answer"])[0] for item in items]
        for name in items[0]["systems"]
        if name != "expert"
    }
    return {
        "model": key["model"],
        "split": key["split"],
        "all": rates(items),
        **{kind: {name: rates(own[name]) for name in sorted(own)} for kind, own in groups.items()},
        "by_knowledge": {
            name: {**rate([code in USABLE for code in own]), "lectures": own.count("K")} for name, own in firsts.items()
        },
        "faults": dict(
            Counter(FAULTS.get(code, code) for code in firsts["default"] if code not in USABLE).most_common()
        ),
        "examples": [
            {
                "client": item["dialogue"][0]["text"],
                "suggestion": [*item["systems"]["default"], ""][0],
                "verdict": "usable" if code in USABLE else FAULTS.get(code, code),
            }
            for item, code in zip(items, firsts["default"], strict=True)
            if item["set"] == "fresh"
        ][:UNSELECTED_EXAMPLES],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["export", "report"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--model")
    parser.add_argument("--kb", action="append", default=[])
    arguments = parser.parse_args()
    if arguments.step == "export":
        export(arguments.folder, arguments.split, arguments.model, arguments.kb)
    else:
        print(json.dumps(report(arguments.folder), indent=1))
