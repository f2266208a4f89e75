import gzip
from collections import Counter

import numpy as np
import pytest
from conftest import SAID
from datasets import load_dataset

from kbart import sources
from kbart.hub.relations import PAPER_CATEGORIES, RELATIONS
from kbart.hub.turns import as_turns
from kbart.knowledge import conceptnet, index
from kbart.knowledge.annotation import swap_knowledge
from kbart.knowledge.retrieval import Retriever

EDGES = [
    ("CapableOf", "en/knife/n", "en/cut"),
    ("CapableOf", "en/knife/n/wn/artifact", "en/cut"),
    ("Causes", "en/heavy_smoking", "en/coughing"),
    ("dbpedia/genre", "en/a_band", "en/rock"),
    ("RelatedTo", "en/wine", "en/grape"),
    ("Synonym", "fr/couteau", "en/knife"),
]


@pytest.fixture
def surface(tmp_path):
    lines = (
        f'/a/[/r/{name}/,/c/{head}/,/c/{tail}/]\t/r/{name}\t/c/{head}\t/c/{tail}\t{{"weight": 2.0}}\n'
        for name, head, tail in EDGES
    )
    (tmp_path / "dump.csv.gz").write_bytes(gzip.compress("".join(lines).encode()))
    conceptnet.build_conceptnet(tmp_path / "surface", str(tmp_path / "dump.csv.gz"))
    return tmp_path / "surface"


def test_the_relation_table_is_the_papers():
    counts = Counter(relation.category for relation in RELATIONS.values())
    assert [counts[name] for name in PAPER_CATEGORIES[:-1]] == [12, 2, 7, 3, 5, 2, 2]


def test_a_dump_becomes_a_dataset_with_two_configs(surface, tmp_path):
    rows = load_dataset(str(surface), split="train", cache_dir=tmp_path)
    assert list(rows["text"]) == [
        "Knife is capable of cut",
        "Heavy smoking causes coughing",
        "A band has the genre rock",
    ]
    assert (rows[0]["category"], rows[0]["weight"]) == ("Attribution", 2.0)
    assert len(load_dataset(str(surface), "all", split="train", cache_dir=tmp_path)) == 4
    assert "dump.csv.gz" in (surface / "README.md").read_text()


def test_a_cut_dump_leaves_the_earlier_build_whole(surface, tmp_path, cli):
    before, dump = (surface / "train.parquet").read_bytes(), tmp_path / "dump.csv.gz"
    dump.write_bytes(dump.read_bytes()[:-20])
    assert "cut short" in cli("build", "conceptnet-surface", "--conceptnet", dump, "--out", surface)[2]
    assert (surface / "train.parquet").read_bytes() == before


def test_an_unreachable_dump_names_the_smaller_sets(tmp_path, cli, monkeypatch):
    def refuse(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr("pooch.retrieve", refuse)
    status, _, error = cli("build", "conceptnet-surface", "--out", tmp_path / "out")
    assert status == 1 and "--conceptnet small" in error and sources.SOURCES[conceptnet.FULL_DUMP]["url"] in error


def test_the_index_finds_what_exact_search_does_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "SHARD_ROWS", 1000)
    generator, embedded = np.random.default_rng(0), []
    vectors = (generator.normal(size=(3000, 16)) @ generator.normal(size=(16, 256)) + 1).astype(np.float32)

    def embed(start, count):
        embedded.append(start)
        if len(embedded) == 2:
            raise KeyboardInterrupt
        return vectors[start : start + count]

    with pytest.raises(KeyboardInterrupt):
        index.VectorIndex(tmp_path, 3000, embed)
    found = index.VectorIndex(tmp_path, 3000, embed).search(vectors[:10], 5)
    assert embedded == [0, 1000, 1000, 2000]
    assert [{row for _, row in hits} for hits in found] == [
        set(np.argsort(-index.normalize(vectors) @ query)[:5]) for query in vectors[:10]
    ]


def test_retrieval_over_two_bases_with_a_category_left_out(surface, own_kb, sentence_encoder):
    retriever = Retriever([surface, own_kb], encoder=sentence_encoder)
    dialogue = as_turns("Heavy smoking causes coughing") + as_turns("Smoking damages the lungs.")
    assert [row["source"] for row in retriever(dialogue)] == ["https://example.org/lungs", "surface"]
    assert [row["text"] for row in retriever.search("x", entity="KNIFE", relation="CapableOf")] == [
        "Knife is capable of cut"
    ]
    without = Retriever([surface, own_kb], "average", leave_out=["causal"], encoder=sentence_encoder)
    assert len(without(dialogue)) == 4 and all(row.get("category") != "Causal" for row in without(dialogue))


def test_the_oracle_subtracts_the_context_and_is_never_served(own_kb, sentence_encoder):
    retriever, dialogue = Retriever(own_kb, "diff", encoder=sentence_encoder), as_turns("one") + as_turns("two")
    expected = retriever.embed(["three"]) - retriever.embed(["one", "two"]).mean(axis=0)
    np.testing.assert_allclose(retriever.queries([dialogue], ["three"])[0], expected, atol=0.02)
    with pytest.raises(ValueError, match="oracle"):
        retriever(dialogue)


def test_a_changed_file_is_never_searched_with_its_old_index(tmp_path, sentence_encoder, cli, model_folder):
    options = ["--kb", tmp_path / "own.txt", "--encoder", sentence_encoder]
    for sentence in ("Smoking harms.", "Walking helps."):
        (tmp_path / "own.txt").write_text(f"Unrelated words here.\n\n{sentence}\n")
        assert cli("search", sentence, "-n", 1, *options)[1].split("\n")[0] == f"1.00  {sentence}"
    assert "(own.txt)" in cli("reflect", SAID, "--model", model_folder, *options)[1]


def test_the_control_keeps_the_anchors_and_swaps_the_content():
    knowledge = [[{"tail": tail, "turn": turn, "start": 0, "end": 1}] for turn, tail in enumerate("ab")]
    assert [(own[0]["tail"], own[0]["turn"]) for own in swap_knowledge(knowledge)] == [("b", 0), ("a", 1)]
