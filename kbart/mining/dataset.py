"""Writes the mined sentences as a dataset folder."""

from collections import Counter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..cards import PAPER, dataset_config, hub_folder, markdown_table, write_card
from ..sources import credit
from .causal import CAUSAL_THRESHOLD
from .library import MEDLINEPLUS, MEDQUAD

COLUMNS = {
    "text": "The sentence",
    "entities": "The entities that it names",
    "entity_type": "The type of the query's entity: condition, medication, test or treatment",
    "query": "A query that found its page",
    "relation": "That query's relation in the paper's Table 1. It is not checked against the sentence",
    "causal_score": f"The causal classifier's probability, above {CAUSAL_THRESHOLD}",
    "source_url": "Its page",
    "licence": "That page's licence",
}
CARD = """
# Counseling knowledge base

{rows:,} sentences on the causes and effects of conditions, medications, tests and treatments met in counseling.
The one config, `default`, has the one split `train`.

{columns}

## How it was made

{entities:,} entities from {corpus} and a seed list gave {queries:,} queries. Those found {pages:,} pages, with
{sentences:,} self-contained sentences that name an entity. A classifier kept the causal ones.

{types}

{licences}

## Limits

It is not medical advice. No clinician has checked it, pages may be out of date, and a sentence can mislead away from
its page. {caveat}

## Credits

{credits}
- Method: {paper}
"""


def write_counseling_kb(
    out: Path, rows: list[dict[str, Any]], counts: dict[str, int], public_pages: bool, public_corpus: bool
) -> None:
    with hub_folder(out, "counseling-kb") as (draft, manifest):
        pq.write_table(pa.Table.from_pylist(rows).select(list(COLUMNS)), draft / "train.parquet")
        manifest.update(rows=len(rows), stages=counts, publishable=public_pages and public_corpus)
        body = CARD.format(
            rows=len(rows),
            columns=markdown_table(["Column", "Holds"], ((f"`{name}`", text) for name, text in COLUMNS.items())),
            corpus="AnnoMI's training split" if public_corpus else "a private corpus",
            types=markdown_table(["Entity type", "Rows"], Counter(row["entity_type"] for row in rows).most_common()),
            licences=markdown_table(["Licence", "Rows"], Counter(row["licence"] for row in rows).most_common()),
            caveat="The sources have no drug pages, so it says little about brand-name medicines."
            if public_pages
            else "**The licences of its pages are unknown: do not publish it.**",
            credits=credit(MEDQUAD, MEDLINEPLUS) if public_pages else "- The authors of the pages in `source_url`.",
            paper=PAPER,
            **counts,
        )
        metadata = {
            "pretty_name": "Counseling knowledge base",
            "language": ["en"],
            "license": "cc-by-4.0" if public_pages else "unknown",
            "configs": [dataset_config("default", train="train.parquet")],
        }
        write_card(draft, metadata, body)
