"""Writes the examples as a dataset folder, for local use."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ..cards import dataset_config, hub_folder, markdown_table, write_card
from ..sources import credit
from .corpora import SPLITS
from .examples import VIEWS, build_examples

TURN = pa.struct([("speaker", pa.string()), ("text", pa.string())])
SCHEMA = pa.schema(
    [
        (name, pa.list_(TURN) if name == "dialogue" else pa.string())
        for name in ("dialogue", "reflection", "style", "talk", "source", "conversation")
    ]
)
CARD = """
# Reflections in context

Each row is a counselor's `reflection` with up to five turns of `dialogue` before it. `style` is simple or complex,
`talk` is the kind of client talk, and `conversation` says what it came from. Each is on one side of the split.

**Do not publish this folder.** AnnoMI and PAIR state no licence.

- `paper` is AnnoMI verbatim.
- `clean` is AnnoMI's good practice with cut turns rejoined and without fillers, stutters, fragments or questions, plus
  PAIR, kbart's model-written corpus (`source` is `written`), and its model-written reflections for real turns
  (`answered`).

{counts}

## Credits

{credits}
"""


def build_reflections(out: Path) -> None:
    with hub_folder(out, "reflections") as (draft, manifest):
        counts = []
        for view in VIEWS:
            examples = build_examples(view)
            (draft / view).mkdir()
            tables = [
                pa.Table.from_pylist([row for row in examples if row["split"] == split], SCHEMA) for split in SPLITS
            ]
            for split, table in zip(SPLITS, tables, strict=True):
                pq.write_table(table, draft / view / f"{split}.parquet")
            counts.append([view, *map(len, tables)])
        configs = [dataset_config(view, **{split: f"{view}/{split}.parquet" for split in SPLITS}) for view in VIEWS]
        configs[0]["default"], manifest["publishable"] = True, False
        credits = credit("annomi/AnnoMI-simple.csv", "pair/PAIR.tgz")
        body = CARD.format(counts=markdown_table(["config", *SPLITS], counts), credits=credits)
        write_card(draft, {"language": ["en"], "license": "unknown", "configs": configs}, body)
