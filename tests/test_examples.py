import pytest

from kbart.dialogue.coded import coded_examples
from kbart.dialogue.corpora import CORPUS, Conversation, read_rows, read_written
from kbart.dialogue.examples import clean_examples, verbatim_examples
from kbart.dialogue.speech import Utterance, remove_disfluencies

SPOKEN = [
    Utterance("counselor", "You came in.", "reflection"),
    Utterance("client", "Um, I-I drink, you know, on on Fridays.", "neutral"),
    Utterance("counselor", "Mm-hmm.", "other"),
    Utterance("client", "And it worries me. [sighs]", "change"),
    Utterance("counselor", "Okay, so you're uneasy about-", "reflection", "complex"),
    Utterance("client", "Yeah.", "neutral"),
    Utterance("counselor", "-where this is heading.", "reflection", "simple"),
]


def test_the_paper_view_is_verbatim_with_five_turns():
    examples = list(verbatim_examples([Conversation("a", "test", SPOKEN)], "x"))
    assert [(one["reflection"], len(one["dialogue"])) for one in examples] == [(SPOKEN[4].text, 4), (SPOKEN[6].text, 5)]


def test_the_clean_view_rejoins_and_tidies_and_drops_poor_practice():
    (example,) = clean_examples([Conversation("a", "test", SPOKEN), Conversation("b", "test", SPOKEN, False)], "x")
    assert example["reflection"] == "You're uneasy about where this is heading."
    assert example["dialogue"][-1]["text"] == "I drink on Fridays. And it worries me."
    assert (example["style"], example["talk"]) == ("complex", "change")


@pytest.mark.parametrize("text", ["The umbrella is in the theatre.", "Her self-esteem, I think, is low."])
def test_tidying_leaves_fluent_speech_alone(text):
    assert remove_disfluencies(text) == text


def test_a_coded_file_is_split_by_conversation(tmp_path):
    rows = [
        f"{n};P;I drink {n} beers.;\n{n};C;Beer matters a lot to you.;{code}\n"
        for n in range(10)
        for code in ("RC", "Q")
    ]
    (tmp_path / "a.csv").write_text("Visit;Who;Text;MITI 4\n" + "".join(rows))
    columns = {"conversation": "visit", "code": "MITI 4"}
    examples = coded_examples([tmp_path], columns, {"rc": "complex"}, None, "clean")
    assert len({one["conversation"] for one in examples}) == len(examples) == 10
    assert sorted(one["split"] for one in examples) == ["test", *["train"] * 8, "validation"]
    with pytest.raises(ValueError, match="The codes are: Q, RC"):
        coded_examples([tmp_path], columns, {}, None, "clean")
    (tmp_path / "a.csv").write_text("Visit;Who;Text;MITI 4\n" + "".join(rows).replace(";Q", ";SR"))
    styles = {one["style"] for one in coded_examples([tmp_path], columns, {"rc": "complex"}, None, "clean")}
    assert styles == {"simple", "complex"}


def test_our_held_out_sets_are_not_in_our_training_data():
    trained = {row["dialogue"][-1]["text"].lower() for row in read_written()}
    trained |= {row["text"].lower() for row in read_rows(CORPUS / "safety" / "train.tsv")}
    held_out = {
        row["text"].lower() for name in ("safety", "statements") for row in read_rows(CORPUS / name / "test.tsv")
    }
    assert len(held_out) > 400 and len(held_out & trained) <= 0.01 * len(held_out)
