import json
import sys

from conftest import REFLECTION, SAID, python


def test_help_loads_no_heavy_library():
    code = "import sys; from kbart.cli import make_parser; make_parser().format_help(); print('torch' in sys.modules)"
    assert python("-c", code) == "False\n"


def test_a_bad_batch_line_gets_an_error_and_the_rest_are_answered(cli, model_folder, tmp_path):
    good = json.dumps({"id": "a", "dialogue": [{"speaker": "client", "text": SAID}]}).encode()
    (tmp_path / "in.jsonl").write_bytes(
        b"\r\n".join([b"\xef\xbb\xbf" + good, b"{", b"", b'{"dialogue": []}', b"\xff", b"x" * 5_000_000, good])
    )
    status, output, _ = cli("reflect", "--batch", tmp_path / "in.jsonl", "--model", model_folder)
    lines = [json.loads(line) for line in output.splitlines()]
    assert status == 1 and [line.get("line") for line in lines] == [None, 2, 4, 5, 6, None]
    assert lines[0] == lines[-1] and (lines[0]["id"], lines[0]["reflections"][0]["text"]) == ("a", REFLECTION)


def test_score_singly_and_in_a_batch(cli, model_folder, tmp_path):
    assert cli("score", "--client", SAID, "--reply", REFLECTION, "--model", model_folder)[1].startswith(
        "1.00  complex reflection."
    )
    (tmp_path / "in.jsonl").write_text(json.dumps({"client": SAID, "reply": "You've been smoking too much."}))
    result = json.loads(cli("score", "--batch", tmp_path / "in.jsonl", "--model", model_folder)[1])
    assert result["score"] == 0 and "near-copy" in result["reason"]


def test_turns_asks_for_the_counselor(cli, tmp_path):
    (tmp_path / "a.txt").write_text("Ana Diaz: Hello.\nSam: Hi.")
    assert "Ana Diaz, Sam. Name the counselor with --counselor NAME" in cli("turns", tmp_path / "a.txt")[2]
    assert json.loads(cli("turns", tmp_path / "a.txt", "--counselor", "ana")[1].splitlines()[0]) == {
        "speaker": "counselor",
        "text": "Hello.",
    }


def test_a_missing_extra_is_named(cli, monkeypatch, own_kb):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert "pip install '.[kb]'" in cli("search", "x", "--kb", own_kb)[2]


def test_a_folder_that_is_no_model_is_named(cli, backbones):
    assert "is not a K-BART model" in cli("reflect", SAID, "--model", backbones / "bart")[2]
