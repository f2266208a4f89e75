import csv

import pytest
from conftest import REFLECTION, SAID

from kbart.coaching.review import context_before, split_turn
from kbart.hub.turns import Turn

pytestmark = pytest.mark.usefixtures("all_change_talk")

CONVERSATION = f"""T: Hello, <b>how</b> are you?
C: {SAID}
T: Mm-hmm.
C: =1+1 and my diet is hard
T: You find it hard going. What else?
C: Some days I think about suicide.
T: That sounds so very painful.
"""


def test_a_turn_holds_a_statement_and_a_question_and_a_backchannel_neither():
    assert split_turn("Okay. You are tired. What now?") == ["You are tired.", "What now?"]
    assert split_turn("Mm-hmm.") == []


def test_context_rejoins_what_a_backchannel_cut():
    said = [("client", "I drink"), ("counselor", "Mm-hmm."), ("client", "a lot.")]
    turns = [Turn(speaker=speaker, text=text) for speaker, text in said]
    assert context_before(turns, 3) == [{"speaker": "client", "text": "I drink a lot."}]


def test_a_review_flags_a_risk_goes_on_and_keeps_text_as_text(cli, model_folder, tmp_path):
    (tmp_path / "talk.txt").write_text(CONVERSATION.replace("<b>", "<script>"))
    outputs = ["-o", tmp_path / "report.html", "--labels", tmp_path / "labels.csv"]
    assert cli("review", tmp_path / "talk.txt", *outputs, "--model", model_folder)[0] == 0
    page = (tmp_path / "report.html").read_text()
    assert "Safety: see turn 6." in page and "<script>" not in page and "&lt;script&gt;" in page
    rows = list(csv.DictReader((tmp_path / "labels.csv").read_text("utf-8-sig").splitlines()))
    assert [row["code"] for row in rows[2::2]] == ["", "complex reflection; question", "complex reflection"]
    assert not rows[3]["text"].startswith("=")


def test_unreflected_change_talk_gets_a_suggestion(cli, model_folder, tmp_path):
    (tmp_path / "talk.txt").write_text(f"T: Why?\nC: {SAID}\nT: Since when?")
    cli("review", tmp_path / "talk.txt", "-o", tmp_path / "report.html", "--model", model_folder)
    assert REFLECTION in (tmp_path / "report.html").read_text()


def test_the_report_never_replaces_the_transcript(cli, tmp_path):
    (tmp_path / "talk.txt").write_text(CONVERSATION)
    assert "is the transcript itself" in cli("review", tmp_path / "talk.txt", "-o", tmp_path / "talk.txt")[2]
