import csv
import html
import io
import json

import docx
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbart.dialogue.roles import UnknownRoles, assign_roles
from kbart.dialogue.transcripts import read_pasted, read_transcript

TEXTS = [
    "What brings you in?",
    'My wife said "stop"; the café, you know - and <more> & more.',
    "It worries you.",
    "The thing is: I like it [laughs]",
]


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


def halves(pairs):
    for name, text in pairs:
        words = text.split()
        yield from ((name, " ".join(part)) for part in (words[:2], words[2:]) if part)


def as_word(pairs, path, table):
    document = docx.Document()
    document.add_heading("Session 3")
    if table:
        grid = document.add_table(0, 2)
        for name, text in pairs:
            cells = grid.add_row().cells
            cells[0].text, cells[1].text = name, text
    for name, text in [] if table else pairs:
        document.add_paragraph(f"{name}: {text}")
    document.save(path)


def as_workbook(pairs, path):
    workbook = openpyxl.Workbook()
    for row in [["Practice"], [], ["No", "Who", "Utterance"], *([number, *pair] for number, pair in enumerate(pairs))]:
        workbook.active.append(row)
    workbook.save(path)


TEXT_FORMS = {
    "typed.txt": lambda pairs: "Session 3\nDate: 3 May\n\n" + "\n\n".join(f"{name}: {text}" for name, text in pairs),
    "dashed.txt": lambda pairs: "\n".join(f"{name.upper()} - {text}" for name, text in pairs),
    "timed.txt": lambda pairs: "\n".join(
        f"[00:0{at % 9}] {name.lower()}: {text}" for at, (name, text) in enumerate(pairs)
    ),
    "otter.txt": lambda pairs: (
        "".join(f"{name}  0:03\n{text}\n\n" for name, text in pairs) + "Transcribed by https://otter.ai"
    ),
    "zoom.vtt": lambda pairs: (
        "WEBVTT\n\n"
        + "".join(
            f"{at}\n00:00:01.000 --> 00:00:02.000\n{name}: {html.escape(text)}\n\n"
            for at, (name, text) in enumerate(halves(pairs))
        )
    ),
    "teams.vtt": lambda pairs: (
        "WEBVTT\n\n"
        + "".join(
            f"9f1c-aa/{at}-0\n00:01.000 --> 00:02.000\n<v {name}>{html.escape(text)}{'</v>' * (at % 2)}\n\n"
            for at, (name, text) in enumerate(halves(pairs))
        )
    ),
    "cues.srt": lambda pairs: "".join(
        f"{at + 1}\n00:00:01,000 --> 00:00:02,000\n{name}: {text}\n\n" for at, (name, text) in enumerate(pairs)
    ),
    "plain.csv": lambda pairs: as_csv([("speaker", "text"), *pairs]),
    "excel.CSV": lambda pairs: as_csv(
        [("Export", "", ""), (), (" Text", "ROLE", "Code"), *((text, name, "") for name, text in pairs)], ";"
    ),
    "bare.tsv": lambda pairs: as_csv(pairs, "\t"),
    "turns.json": lambda pairs: json.dumps(
        {"dialogue": [{"speaker": name, "text": text} for name, text in pairs]}, indent=1, ensure_ascii=False
    ),
    "chat.jsonl": lambda pairs: "\n".join(json.dumps({"role": name, "content": text}) for name, text in pairs),
}
BINARY_FORMS = {
    "typed.docx": lambda pairs, path: as_word(pairs, path, table=False),
    "table.docx": lambda pairs, path: as_word(pairs, path, table=True),
    "book.xlsx": as_workbook,
}


def check_form(folder, form, texts, encoding="utf-8", newline="\n"):
    pairs, path = [(("Therapist", "Client")[at % 2], text) for at, text in enumerate(texts)], folder / form
    if form in BINARY_FORMS:
        BINARY_FORMS[form](pairs, path)
    else:
        path.write_text(TEXT_FORMS[form](pairs), encoding=encoding, newline=newline)
    expected = [{"speaker": ("counselor", "client")[at % 2], "text": text} for at, text in enumerate(texts)]
    assert read_transcript(path).turns() == expected


@pytest.mark.parametrize("form", [*TEXT_FORMS, *BINARY_FORMS])
def test_every_form_gives_the_same_turns(form, tmp_path):
    for encoding, newline in [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1252", "\r\n"), ("utf-16", "\r")]:
        check_form(tmp_path, form, TEXTS, encoding, newline)


WORDS = st.sampled_from(
    [
        "well,",
        "I",
        "don't",
        "naïve",
        '"no"',
        "a;b",
        "50%",
        "at 10:30",
        "-",
        "<3",
        "R&B",
        "🙂",
        "doctor",
        "=1+1",
        "said:",
    ]
)


@given(
    st.lists(
        st.lists(WORDS, max_size=9).map(lambda words: " ".join(["so then", *words, "ok."])), min_size=2, max_size=7
    ),
    st.sampled_from(list(TEXT_FORMS)),
)
def test_any_conversation_survives_any_form(tmp_path_factory, texts, form):
    check_form(tmp_path_factory.getbasetemp(), form, texts)


@given(st.binary(max_size=200) | st.text(max_size=200).map(str.encode), st.sampled_from([*TEXT_FORMS, *BINARY_FORMS]))
def test_any_bytes_give_turns_or_a_message_that_names_the_file(tmp_path_factory, content, form):
    path = tmp_path_factory.getbasetemp() / form
    path.write_bytes(content)
    try:
        assert read_transcript(path).lines
    except ValueError as error:
        assert form in str(error)


@pytest.mark.parametrize(
    ("counselor", "client"),
    [
        ("T", "C"),
        ("C", "P"),
        ("Therapist", "Maria"),
        ("Dr Lee", "Client"),
        ("C", "Client"),
        ("Ana (counselor)", "Sam T"),
    ],
)
def test_usual_labels_give_roles(counselor, client):
    assert assign_roles([client, counselor]) == {counselor: "counselor", client: "client"}


@pytest.mark.parametrize(
    "speakers", [["C", "Maria"], ["Ana", "Sam"], ["Speaker 1", "Speaker 2"], ["T", "M"], ["Therapist", "Client", "Mom"]]
)
def test_roles_are_never_guessed(speakers):
    with pytest.raises(UnknownRoles, match=f"{', '.join(speakers)}.*--counselor"):
        assign_roles(speakers)
    assert list(assign_roles(speakers, speakers[0].lower()).values()) == ["counselor"] + ["client"] * (
        len(speakers) - 1
    )


def test_wrapped_lines_are_joined_and_titles_are_reported():
    transcript = read_pasted("Intake\nT: Tell me\nmore.\nC: My sister and\nthe thing is: she smokes.")
    assert [turn["text"] for turn in transcript.turns()] == ["Tell me more.", "My sister and the thing is: she smokes."]
    assert transcript.skipped == ["Intake"]


@pytest.mark.parametrize(
    "text",
    [
        "Honestly: I hate it.",
        "My doctor said: stop.",
        "Doctor - that is what I need.",
        "My wife is upset.\nDoctor: stop or else.",
    ],
)
def test_a_statement_with_a_colon_is_still_a_statement(text):
    assert read_pasted(text).turns() == [{"speaker": "client", "text": text.replace("\n", " ")}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "x,y,z\nab,cd,ef\n", "--column speaker=NAME"),
        ("a.csv", 'speaker,text\nT,"Hello\nC,Hi\n', "never closed"),
        ("a.csv", "session,speaker,text\n1,T,a\n2,T,b\n", "--conversation"),
        ("a.txt", "no speakers here", "Found no turns"),
        ("a.csv", 'speaker,text\nC,"No, he said\nT,Oh\nC,"I left." Then\nT,ok', "never closed"),
        ("a.csv", "speaker,text,code\nT,How are you?,Q\nC,Well, I want to stop\n", "speech in its code column"),
        ("a.json", "[{]", "Line 1"),
        ("a.pdf", "x", "not a kind of file"),
        ("a.txt", "C: a\n" * 1_100_000, "limit of 5 MB"),
    ],
    ids=range(9),
)
def test_a_bad_file_gets_its_cause(tmp_path, cli, name, content, message):
    (tmp_path / name).write_text(content)
    status, _, error = cli("reflect", "--file", tmp_path / name)
    assert status == 1 and message in error and error.count("\n") == 1
