"""Our model-written corpus as a dataset."""

from collections import Counter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..cards import dataset_config, hub_folder, markdown_table, write_card
from ..dialogue.corpora import CORPUS, read_judged, read_rows, read_written
from ..knowledge.triples import read_written_triples

CARD = """
# Model-written counseling dialogues and reflections

Short dialogues about behaviour change, each with a simple and a complex motivational-interviewing reflection.
**A language model wrote and labelled all of it.** No client, counselor or expert wrote or checked any.

| Config | Holds |
| --- | --- |
| `default` | `dialogue`, its `topic`, the kind of client `talk`, and a `simple` and a `complex` reflection |
| `answers` | A `simple` and a `complex` reflection for client turns of AnnoMI and PAIR, which are named by `id` alone |
| `triples` | A phrase that clients use, as `head`, with a `relation` and its `tail`, or `none` where it is too vague |
| `replies` | A `client` statement, a `reply` that is poor on purpose, and its `label` |
| `judged` | A further `dialogue`, K-BART's `candidates` with a `verdict` (`S` and `C` are usable), and `repairs` |
| `safety` | A client's `text` and a `label`: a kind of risk, or `none`. Held-out splits were written apart from train |
| `statements` | Client statements with `topic` and `talk`, written apart from the dialogues, for judging and practice |

The reflections are plain on purpose, as a small model learns those best. Most dialogues also have a `free_simple` and a
`free_complex` one, which paraphrase more.

{counts}

{talk}

## Limits

It is English only, tidier than real speech, and holds one model's idea of good practice. `safety` speaks of suicide,
self-harm and abuse, and `replies` and half of `judged` are poor counseling.
"""


def by_split(rows: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    return {
        split: [{key: value for key, value in row.items() if key != "split"} for row in rows if row["split"] == split]
        for split in ("train", "validation")
    }


def write_corpus(out: Path) -> None:
    written = read_written()
    configs = {
        "default": by_split(written),
        "answers": {"train": read_rows(CORPUS / "answers.tsv")},
        "triples": {
            "train": [dict(zip(("head", "relation", "tail"), one, strict=False)) for one in read_written_triples()]
        },
        "replies": {"train": read_rows(CORPUS / "replies" / "not-reflections.tsv")},
        "judged": by_split(read_judged()),
        **{
            name: {path.stem: read_rows(path) for path in sorted((CORPUS / name).glob("*.tsv"))}
            for name in ("safety", "statements")
        },
    }
    with hub_folder(out, "corpus") as (draft, manifest):
        for name, splits in configs.items():
            (draft / name).mkdir()
            for split, rows in splits.items():
                pq.write_table(pa.Table.from_pylist(rows), draft / name / f"{split}.parquet")
        counts = [(name, split, len(rows)) for name, splits in configs.items() for split, rows in splits.items()]
        metadata = {
            "pretty_name": "Model-written counseling reflections",
            "language": ["en"],
            "license": "apache-2.0",
            "tags": ["synthetic", "motivational-interviewing"],
            "configs": [
                dataset_config(name, **{split: f"{name}/{split}.parquet" for split in splits})
                for name, splits in configs.items()
            ],
        }
        talk = markdown_table(["Client talk", "Dialogues"], Counter(row["talk"] for row in written).most_common())
        write_card(draft, metadata, CARD.format(counts=markdown_table(["Config", "Split", "Rows"], counts), talk=talk))
        manifest["publishable"] = True
