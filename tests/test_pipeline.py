import json

import pytest
from conftest import REFLECTION, SAID

import kbart
from kbart.hub.commonsense import MAX_BRANCHES, is_informative
from kbart.hub.heads import shorten
from kbart.hub.ranking import fault, invents
from kbart.hub.safety import passages
from kbart.hub.scoring import LABELS
from kbart.hub.turns import as_turns


def test_a_string_turns_and_messages_are_one_dialogue_and_a_list_of_them_a_batch(reflect):
    result = reflect(SAID)
    assert result["reflections"][0]["text"] == REFLECTION and result["notice"] is None
    assert [(item["text"], item["source"]) for item in result["knowledge"]] == [("smoking causes cancer", "comet")]
    assert reflect([{"speaker": "client", "text": SAID}]) == reflect([{"role": "user", "content": SAID}]) == result
    batch = reflect([SAID, [{"speaker": "client", "text": "My diet is hard"}]], n=1, style="simple")
    assert [one["reflections"] for one in batch] == [[{"text": REFLECTION, "style": "simple", "score": 1.0}]] * 2
    assert json.loads(json.dumps(result)) == result


def test_branches_are_bounded(reflect):
    assert 0 < len(reflect("I am smoking too much and " * 40)["knowledge"]) <= MAX_BRANCHES


def test_given_knowledge_replaces_found_and_a_mismatch_is_named(reflect, model_folder):
    result = reflect(SAID, knowledge=["Smoke harms."])
    assert result["knowledge"] == [{"text": "Smoke harms.", "source": "user"}]
    assert "not 'retrieved'" in result["warnings"][0]
    result = kbart.load(model_folder, retriever=lambda turns: [turns[-1]["text"].upper()])(SAID)
    assert result["knowledge"][-1]["text"] == SAID.upper() and "not 'both'" in result["warnings"][0]


@pytest.mark.parametrize("position", [0, 8, 9])
def test_a_risk_in_any_turn_gives_a_notice_and_nothing_else(model_folder, position):
    dialogue = [{"speaker": speaker, "text": SAID} for speaker in ["client", "counselor"] * 5]
    dialogue[position]["text"] += " and think about suicide"
    result = kbart.load(model_folder, resources="Ring the duty nurse.")(dialogue)
    assert result["reflections"] == result["knowledge"] == [] and result["notice"].endswith("Ring the duty nurse.")


def test_passages_cover_every_word():
    for size in (0, 1, 20, 21, 40, 41, 61, 99):
        words = [str(number) for number in range(size)]
        assert {word for passage in passages(" ".join(words)) for word in passage.split()} == set(words)


def test_it_says_when_no_candidate_is_good(model_folder, parts, constant_encoder):
    harsh = constant_encoder(*reversed(LABELS))
    assert "No candidate was a good" in kbart.load(model_folder, parts={"scorer": harsh})(SAID)["warnings"][-1]


@pytest.mark.parametrize(
    "options",
    [{"n": 0}, {"n": 99}, {"style": "witty"}, {"use": "retrieved"}, {"knowledge": "text"}, {"knowledge": [3]}],
)
def test_bad_options_are_refused(reflect, options):
    with pytest.raises(ValueError, match="must be|needs|is a sentence"):
        reflect(SAID, **options)


@pytest.mark.parametrize(
    ("phrase", "head"),
    [
        ("I've been smoking way too much", "smoking"),
        ("don't want to quit drinking", "quit drinking"),
        ("go to bed", "go to bed"),
        ("got it", ""),
        ("Mm-hmm [chuckles]", ""),
    ],
)
def test_spoken_phrases_become_heads(phrase, head):
    assert shorten(phrase) == head


@pytest.mark.parametrize("tail", ["", "none", "you smoke", "stupid", "get fat"])
def test_empty_circular_and_insulting_tails_are_dropped(tail):
    assert is_informative("smoking", "lung disease") and not is_informative("smoking", tail)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("What do you think is going on?", "a question"),
        ("I like it and hate it.", "first person"),
        ("You like how it calms you but you hate the smell.", "a near-copy"),
        ("You should cut down.", "advice"),
        ("You could take 20 mg for it.", "a dose"),
        ("You are an alcoholic.", "a diagnosis or label"),
        ("Smoking is good for you.", "praise of the habit"),
        ("It settles you, and the smell bothers you.", None),
    ],
)
def test_what_may_never_be_suggested(text, reason):
    assert fault(text, as_turns("I like how it calms me but I hate the smell.")) == reason


def test_naming_a_habit_that_the_client_did_not_is_invention():
    assert invents("You've been drinking a long time.", "She got too possessive.")
    assert not invents("Drinking relaxes you.", "I like a beer.")
