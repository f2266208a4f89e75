"""ConceptNet's English triples as sentences (section 3.3, Tables 6 and 7)."""

import gzip
import json
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from tqdm.auto import tqdm

from ..cards import PAPER, dataset_config, hub_folder, markdown_table, write_card
from ..hub.relations import PAPER_CATEGORIES, RELATIONS
from ..sources import credit, fetch
from .triples import Triple, read_conceptnet_100k

FULL_DUMP = "conceptnet5/conceptnet-assertions-5.7.0.csv.gz"
SAMPLE = "conceptnet5/assertions_sample.csv"
SUBGRAPHS = ("conceptnet5/subgraph_train.txt", "conceptnet5/subgraph_valid.txt")
ROW_GROUP = 50_000
SCHEMA = pa.schema(
    [
        (name, pa.float32() if name == "weight" else pa.string())
        for name in ("head", "relation", "tail", "category", "weight", "text")
    ]
)
# The subgraphs write relations in lower case and without "dbpedia/".
BY_BARE_NAME = {name.lower().rpartition("/")[2]: name for name in RELATIONS}
CARD = """
# ConceptNet surface texts

English ConceptNet triples written as sentences ("Knife is capable of cut"), for a sentence encoder to retrieve.

**Source of this build:** {source}

| Config | Rows | Holds |
| --- | --- | --- |
| `default` | {default:,} | The 33 relations in seven categories of the paper's Table 6, and Dbpedia |
| `all` | {all:,} | Those and the other English relations (category `Other`), mostly RelatedTo |

The columns are `head`, `relation`, `tail`, `category`, `weight` (ConceptNet's, or 1 where the source has none) and
`text`. Triples that differ only in word sense are one row.

{counts}

## Limits

The texts come from templates and are often ungrammatical. ConceptNet is crowd-sourced and unfiltered: some rows are
wrong or offensive. It is not medical information.

## Credits

{credits}
- Method: {paper}
"""


def read_dump(path: Path) -> Iterator[Triple]:
    """Stream a file in the official format: URI, relation, start, end and JSON, separated by tabs."""
    size = path.stat().st_size
    with (
        path.open("rb") as file,
        tqdm(total=size, desc="ConceptNet", unit="B", unit_scale=True, disable=size < 1e6) as bar,
    ):
        try:
            for number, line in enumerate(gzip.open(file) if path.suffix == ".gz" else file, start=1):  # noqa: SIM115
                if line.count(b"\t/c/en/") == 2:
                    _, relation, start, end, details = line.decode().split("\t")
                    head, tail = (node.split("/")[3].replace("_", " ") for node in (start, end))
                    yield Triple(head, relation.removeprefix("/r/"), tail, json.loads(details)["weight"])
                if number % ROW_GROUP == 0:
                    bar.update(file.tell() - bar.n)
        except (ValueError, KeyError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"{path} is cut short, or is not in the format of ConceptNet's dump.") from error
        bar.update(size - bar.n)


def read_small_sets() -> Iterator[Triple]:
    yield from read_dump(fetch(SAMPLE))
    yield from read_conceptnet_100k("train")
    for name in SUBGRAPHS:
        for line in fetch(name).read_text(encoding="utf-8").replace("_", " ").splitlines():
            head, relation, tail = line.split("\t")
            yield Triple(head, BY_BARE_NAME[relation], tail)


def open_source(source: str) -> tuple[Iterator[Triple], str, str]:
    """The triples of "full", "small" or a dump's path, with a description and credits for the card."""
    if source == "small":
        description = "the smaller sets, not the full dump: ConceptNet-100k, two subgraphs and a sample of the dump."
        return read_small_sets(), description, credit(SAMPLE, "conceptnet100k/new_omcs100.txt", *SUBGRAPHS)
    if source != "full":
        if not Path(source).is_file():
            raise ValueError(f"--conceptnet takes `full`, `small` or the path of a dump, and {source} is not a file.")
        return read_dump(Path(source)), f"the local file `{Path(source).name}`.", credit(FULL_DUMP)
    try:
        return read_dump(fetch(FULL_DUMP)), "the full ConceptNet 5.7 dump.", credit(FULL_DUMP)
    except OSError as error:
        raise OSError(f"{error} `--conceptnet small` uses smaller sets instead.") from error


def surface_rows(triples: Iterator[Triple]) -> Iterator[dict[str, Any]]:
    seen: set[int] = set()
    for head, name, tail, weight in triples:
        key = hash((head, name, tail))  # a tenth of the memory of the strings
        if name in RELATIONS and head != tail and key not in seen:
            seen.add(key)
            _, category, phrase = RELATIONS[name]
            text = f"{head[:1].upper()}{head[1:]} {phrase} {tail}"
            yield {"head": head, "relation": name, "tail": tail, "category": category, "weight": weight, "text": text}


def build_conceptnet(out: Path, source: str = "full") -> None:
    counts: Counter[str] = Counter()
    with hub_folder(out, "conceptnet-surface") as (draft, manifest):
        triples, description, credits = open_source(source)
        rows = surface_rows(triples)
        with (
            pq.ParquetWriter(draft / "train.parquet", SCHEMA) as main,
            pq.ParquetWriter(draft / "other.parquet", SCHEMA) as other,
        ):
            while batch := list(islice(rows, ROW_GROUP)):
                counts.update(row["category"] for row in batch)
                for writer, wanted in ((main, True), (other, False)):
                    if own := [row for row in batch if (row["category"] in PAPER_CATEGORIES) == wanted]:
                        writer.write_table(pa.Table.from_pylist(own, SCHEMA))
        if not counts:
            raise ValueError(f"{source} holds no English triples in the format of ConceptNet's dump.")
        manifest.update(source=description, categories=dict(counts), publishable=True)
        configs = [
            dataset_config("default", train="train.parquet"),
            dataset_config("all", train=["train.parquet", "other.parquet"]),
        ]
        table = markdown_table(["Category", "Rows"], [(name, counts[name]) for name in (*PAPER_CATEGORIES, "Other")])
        sizes = {"default": counts.total() - counts["Other"], "all": counts.total()}
        body = CARD.format(source=description, counts=table, credits=credits, paper=PAPER, **sizes)
        metadata = {"pretty_name": "ConceptNet surface texts", "language": ["en"], "license": "cc-by-sa-4.0"}
        write_card(draft, {**metadata, "configs": configs}, body)
