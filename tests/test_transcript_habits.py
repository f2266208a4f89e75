"""Habits of typists and of transcription tools that could give words to the wrong speaker, or lose them."""

import openpyxl
import pytest

from kbart.dialogue.speech import remove_disfluencies
from kbart.dialogue.transcripts import read_pasted, read_transcript, read_transcripts


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Therapist (smiling): When?\nClient [laughs]: {}\nTherapist: Why?\nClient: No."),
        ("a.txt", "T1: When?\nC1:{}\nT2: Why?\nC2: No."),
        ("a.txt", "Therapist: When?\n+1 555 0100: {}\nTherapist: Why?\n+1 555 0100: No."),
        ("a.txt", "Case Manager: When?\nClient: {}\nCase Manager: Why?\nClient: No."),
        (
            "a.txt",
            "Client: Ana\nTherapist: Lee\nDate: 3 May\nTherapist: When?\nClient: {}\nTherapist: Why?\nClient: No.",
        ),
        ("a.txt", "Therapist  0:10\nWhen?\n\nClient  0:11\n{}\n\nTherapist  0:12\nWhy?\n\nClient  0:13\nNo."),
        ("a.txt", "[00:00:01 - 00:00:04] T: When?\n0:0:3.5 --> 0:0:5.0\nC: {}\nT: Why?\nC: No."),
        ("a.csv", "Line,Speaker,Response\n1,T,When?\n2,C,{}\n3,T,Why?\n4,C,No."),
    ],
)
@pytest.mark.parametrize("answer", ["Around 5:30", "11:30", "20 a day."])
def test_each_side_keeps_its_words(tmp_path, name, content, answer):
    (tmp_path / name).write_text(content.format(answer))
    transcript = read_transcript(tmp_path / name)
    assert transcript.turns() == transcript.turns(transcript.speakers[0])
    assert [tuple(turn.values()) for turn in transcript.turns()] == [
        ("counselor", "When?"),
        ("client", answer),
        ("counselor", "Why?"),
        ("client", "No."),
    ]


@pytest.mark.parametrize("rest", ["doctor - he said to stop.", "Doctor said: stop."])
def test_a_wrapped_line_may_start_with_a_role(rest):
    assert read_pasted(f"Therapist: Well?\nClient: I saw the\n{rest}").turns()[-1]["text"] == f"I saw the {rest}"


def test_pasted_speech_is_never_taken_for_a_title():
    with pytest.raises(ValueError, match="has no speaker"):
        read_pasted("I want to die\nCounselor: Tell me more.\nClient: It is nothing.")


def test_each_sheet_is_a_conversation(tmp_path):
    book = openpyxl.Workbook()
    sheets = {"May": "Speaker Text", "June": "Speaker Text", "Key": "Code Meaning"}
    for name, header in sheets.items():
        sheet = book.create_sheet(name)
        sheet.append(header.split())
        sheet.append(["Client", "I smoke."])
    book.save(tmp_path / "a.xlsx")
    found = read_transcripts(tmp_path / "a.xlsx")
    assert [(one.name, len(one.lines), one.skipped) for one in found] == [
        (name, 1, ["the sheet Key"]) for name in ("May", "June")
    ]


@pytest.mark.parametrize("text", ["I was in the ER last night.", "It's the one thing you like, and you need it."])
def test_words_that_look_like_fillers_stay(text):
    assert remove_disfluencies(f"Um, {text}") == text


def test_a_few_foreign_characters_do_not_change_the_encoding(tmp_path):
    (tmp_path / "a.vtt").write_text("WEBVTT\n\n00:01.000 --> 00:02.000\nClient: José? 襟晃涸炬\n", encoding="utf-8")
    assert read_transcript(tmp_path / "a.vtt").turns()[0]["text"] == "José? 襟晃涸炬"
