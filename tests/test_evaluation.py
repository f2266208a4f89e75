import json

import pytest
import sacrebleu
import yaml

from kbart.dialogue.corpora import read_written
from kbart.evaluation import metrics
from kbart.evaluation.bootstrap import summarize, tally
from kbart.evaluation.knowledge_use import knowledge_use
from kbart.evaluation.report import contrasts_table
from kbart.evaluation.study import read_answers, read_items, save_answers
from kbart.storage import read_json, write_jsonl

ROWS = [
    {"prediction": row["simple"], "reference": row["complex"], "dialogue": row["dialogue"]}
    for row in read_written()[:30]
]


@pytest.fixture(autouse=True)
def without_synonyms(monkeypatch):
    monkeypatch.setattr(metrics, "open_wordnet", lambda: type("Empty", (), {"synsets": staticmethod(lambda word: [])}))


def test_evaluate_agrees_with_the_libraries_and_has_its_trivial_rows(cli, tmp_path, backbones):
    write_jsonl(tmp_path / "p.jsonl", [*ROWS, {**ROWS[0], "prediction": ""}])
    result = json.loads(
        cli("evaluate", "--predictions", tmp_path / "p.jsonl", "--json", "--bertscore-model", backbones / "bert")[1]
    )
    predictions, references = [row["prediction"] for row in ROWS] + [""], [row["reference"] for row in [*ROWS, ROWS[0]]]
    assert result["bleu2"] == pytest.approx(
        sacrebleu.BLEU(lowercase=True, max_ngram_order=2).corpus_score(predictions, [references]).score
    )
    assert (
        result["intervals"]["rouge1"][0] < result["rouge1"] < result["intervals"]["rouge1"][1]
        and 0 < result["bertscore"] < 100
    )
    echo, constant = result["others"]["echo"], result["others"]["constant"]
    assert echo["copied"] == 100 and echo["specificity"] > 90 and constant["specificity"] < 20


def test_the_bootstrap_is_paired_and_over_conversations():
    perfect = [{**row, "prediction": row["reference"]} for row in ROWS]
    ours, theirs = tally(perfect, "none"), tally(ROWS, "none")
    assert (
        summarize([ours], [theirs])["p_values"]["rouge1"] < 0.01
        and summarize([theirs], [theirs])["p_values"]["rouge1"] == 1
    )
    once = [{**row, "conversation": number} for number, row in enumerate(ROWS)]
    assert summarize([tally(once * 5, "none")])["intervals"]["rouge1"] == pytest.approx(
        summarize([tally(once, "none")])["intervals"]["rouge1"], abs=1e-3
    )


def test_three_conversations_are_too_few_for_a_star():
    rows = [{**row, "conversation": number % 3} for number, row in enumerate(ROWS)]
    perfect = [{**row, "prediction": row["reference"]} for row in rows]
    assert summarize([tally(perfect, "none")], [tally(rows, "none")])["p_values"]["rouge1"] == 0.25


def test_a_difference_is_set_beside_the_luck_of_a_seed():
    def scoring(*scores):
        return [{"sums": {"rouge1": [[score, 100], [score, 100]]}} for score in scores]

    table = contrasts_table({"baseline": scoring(9, 10, 11), "each": scoring(12)})
    assert "| each less baseline | +2.00 (+2.00 to +2.00) |" in table
    assert "±6.08" in table  # a deviation of 1, times √2, times Student's 4.303 for two degrees of freedom
    assert "luck" not in contrasts_table({"baseline": scoring(9), "each": scoring(12)})


def test_knowledge_counts_only_for_words_that_the_dialogue_lacks():
    row = {"dialogue": [{"text": "I smoke."}], "reference": "Smoking worries you.", "prediction": "You smoke."}
    tails = [[{"text": "smoke causes worries", "tail": "worries"}], [{"text": "The smoke."}], [], []]
    assert knowledge_use([{**row, "knowledge": own} for own in tails]) == {
        "with_knowledge": 50,
        "new_words": 0.2,
        "in_reference": 25,
        "in_prediction": 0,
    }


def test_reproduce_writes_tables_without_text_and_repeats_nothing(cli, backbones, parts, tmp_path, monkeypatch):
    talks = (
        f"{n % 6},client,I drank {n} secret beers.,\n{n % 6},counselor,You had {n} of them.,reflection\n"
        for n in range(24)
    )
    (tmp_path / "own.csv").write_text("session,speaker,text,code\n" + "".join(talks))
    recipe = {
        "task": "reflections",
        "backbone": str(backbones / "bart"),
        "view": "paper",
        "parts": parts,
        "transcripts": str(tmp_path / "own.csv"),
    }
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(recipe))
    command = [
        "reproduce",
        "--recipe",
        tmp_path / "tiny.yaml",
        "--seeds",
        1,
        "--out",
        tmp_path / "runs",
        "--results",
        tmp_path / "results",
        "--bertscore-model",
        "none",
    ]
    command += ["--only", "baseline", "--only", "+Att", "--only", "control"]
    assert cli(*command)[0] == 0
    tables = (tmp_path / "results" / "tables.md").read_text()
    assert all(text in tables for text in ("+Att (1 seed)", "+Pos (not run)", "20.45", "| echo |", "Perplexity"))
    assert not any(b"secret" in path.read_bytes() for path in (tmp_path / "results").rglob("*.*"))
    monkeypatch.setattr("kbart.training.run.train", None)
    assert cli(*command)[0] == 0 and "other settings" in cli(*command, "epochs=9")[2]


def test_a_study_is_blind_and_its_ratings_come_back(cli, tmp_path):
    write_jsonl(tmp_path / "p.jsonl", [{**row, "prediction": "=1+1", "knowledge": ["A fact."]} for row in ROWS])
    study = tmp_path / "study"
    assert cli("study", "export", study, f"hidden={tmp_path / 'p.jsonl'}", "--items", 10)[0] == 0
    sheet, key = (study / "sheet.csv").read_text(), read_json(study / "key.json")
    assert "hidden" not in sheet and "'=1+1" in sheet and len({item["A"] for item in key}) == 2
    answers = {
        (number, letter): {"helps": "y"}
        if letter == "K1"
        else {"fluency": "1"}
        if system == "hidden"
        else {"fluency": "3", "best": "X"}
        for number, item in enumerate(key, start=1)
        for letter, system in item.items()
    }
    for rater in "ab":
        save_answers(study / "ratings" / f"{rater}.csv", read_items(study), answers)
    table = cli("study", "report", study)[1]
    assert "| hidden | 1.00 (n=20) | – | – | 100% (n=20) | 0% (n=20) |" in table and "kappa) | 1.00 |" in table
    save_answers(study / "ratings" / "c.csv", read_items(study), {(2, "A"): {"fluency": "5"}})
    assert "c.csv, item 2 A: fluency is '5'" in cli("study", "report", study)[2]
    assert "not empty" in cli("study", "export", study, f"a={tmp_path / 'p.jsonl'}")[2]


def test_a_spreadsheet_may_add_decimals_to_a_rating_sheet(tmp_path):
    (tmp_path / "a.csv").write_text("item;letter;fluency;coherence;reflectiveness;helps;best\n1,0;a;3,0;;;;\n")
    assert read_answers(tmp_path / "a.csv", [{"responses": {"A": ""}, "knowledge": {}}]) == {(1, "A"): {"fluency": "3"}}
