import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer
from transformers import (
    BartConfig,
    BartForConditionalGeneration,
    BertConfig,
    BertForTokenClassification,
    BertModel,
    BertTokenizer,
    RobertaTokenizer,
)

from kbart import load
from kbart.checkpoints import load_encoder, write_model_folder
from kbart.cli import main
from kbart.dialogue.corpora import read_written
from kbart.hub.modeling_kbart import KBartForConditionalGeneration
from kbart.hub.processing_kbart import KBartProcessor
from kbart.hub.scoring import LABELS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
SAID = "I've been smoking too much"
REFLECTION = "You worry about your health."
BRANCHES = [("smoking", "Causes", "cancer"), ("smoking", "HasPrerequisite", "a lighter")]


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    os.environ.update(
        KBART_CACHE=str(folder / "cache"), KBART_DATA=str(folder / "data"), TOKENIZERS_PARALLELISM="false"
    )


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    """Folders with a tiny random BART and BERT."""
    folder, rows = tmp_path_factory.mktemp("backbones"), read_written()[::4]
    texts = [text for row in rows for text in (row["dialogue"][-1]["text"], row["complex"])]
    texts += [f"Client: {SAID} causes cancer requires a lighter", f"Counselor: {REFLECTION}"] * 200
    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator(
        texts, 3000, special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"], show_progress=False
    )
    learned = json.loads(pieces.to_str())["model"]
    RobertaTokenizer(
        vocab=learned["vocab"], merges=[tuple(pair) for pair in learned["merges"]], model_max_length=400
    ).save_pretrained(folder / "bart")
    torch.manual_seed(0)
    sizes = {
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in {"layers": 2, "attention_heads": 2, "ffn_dim": 64}.items()
    }
    config = BartConfig(
        vocab_size=len(learned["vocab"]), d_model=32, max_position_embeddings=400, init_std=0.2, **sizes
    )
    BartForConditionalGeneration(config).save_pretrained(folder / "bart")
    words = BertWordPieceTokenizer()
    words.train_from_iterator(texts, 2000, show_progress=False)
    BertTokenizer(vocab=words.get_vocab(), model_max_length=256).save_pretrained(folder / "bert")
    BertModel(
        BertConfig(vocab_size=2000, hidden_size=64, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64)
    ).save_pretrained(folder / "bert")
    return folder


@pytest.fixture(scope="session")
def processor(backbones):
    return KBartProcessor(RobertaTokenizer.from_pretrained(backbones / "bart"))


@pytest.fixture(scope="session")
def make_model(backbones):
    return lambda **config: KBartForConditionalGeneration.from_bart(backbones / "bart", **config).eval()


@pytest.fixture(scope="session")
def constant_encoder(backbones, tmp_path_factory):
    """Makes a folder with a classifier that always gives its first label."""

    def make(*labels):
        folder = tmp_path_factory.mktemp("encoder")
        model = BertForTokenClassification.from_pretrained(backbones / "bert", id2label=dict(enumerate(labels)))
        model.classifier.bias.data[0] = 10
        model.save_pretrained(folder)
        BertTokenizer.from_pretrained(backbones / "bert").save_pretrained(folder)
        return str(folder)

    return make


def overfit(model, batch, steps=60):
    optimizer = torch.optim.Adam(model.parameters(), 5e-3)
    for _ in range(steps):
        model(**batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return model


@pytest.fixture(scope="session")
def parts(backbones, constant_encoder, processor, tmp_path_factory):
    """Every word is a verb phrase, whose tail is "cancer"; nothing is a risk; every reply is a complex reflection."""
    comet, tokenizer = tmp_path_factory.mktemp("comet"), processor.tokenizer
    prompts = [
        f"{word} {relation} [GEN]" for word in ("smoking", "diet", "wine", "hard") for relation in ("Causes", "xReact")
    ]
    batch = tokenizer(prompts, text_target=[" cancer"] * len(prompts), padding=True, return_tensors="pt")
    overfit(BartForConditionalGeneration.from_pretrained(backbones / "bart"), batch).save_pretrained(comet)
    tokenizer.save_pretrained(comet)
    return {
        "phrases": constant_encoder("B-VP", "O"),
        "comet": str(comet),
        "scorer": constant_encoder(*LABELS),
        "safety": constant_encoder("none", "suicide"),
    }


@pytest.fixture(scope="session")
def model_folder(make_model, processor, parts, tmp_path_factory):
    """A whole checkpoint, whose K-BART has learnt one reflection."""
    folder = tmp_path_factory.mktemp("models") / "kbart-v1.0"
    said = [SAID, "My diet is hard", "i like wine and my wife does not"]
    rows = [
        processor(text, knowledge, REFLECTION, style)
        for text in said
        for knowledge in ([], BRANCHES)
        for style in ("simple", "complex")
    ]
    model = make_model(trained_styles=True, trained_knowledge=["none", "generated"])
    write_model_folder(overfit(model, processor.collate(rows), 120), processor, folder, parts)
    return folder


@pytest.fixture(scope="session")
def reflect(model_folder):
    return load(model_folder)


@pytest.fixture
def cli(capsys):
    """Runs a command, and returns its exit status, output and error output."""

    def run(*arguments):
        capsys.readouterr()
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run


def python(*arguments, cwd=ROOT, **environment):
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
    )
    assert result.returncode == 0, result.stderr[-3000:]
    return result.stdout


@contextmanager
def serve(handler):
    """A server of our own on loopback. Yields its address."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), type("Quiet", (handler,), {"log_message": lambda *_: None}))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="session")
def sentence_encoder(backbones):
    return str(backbones / "bert")


@pytest.fixture(scope="session")
def own_kb(tmp_path_factory):
    path = tmp_path_factory.mktemp("kb") / "facts.csv"
    path.write_text(
        "Text;URL\nSmoking damages the lungs.;https://example.org/lungs\n"
        "Wine, like beer, disturbs sleep.;javascript:alert(1)\n"
    )
    return path


@pytest.fixture(scope="module")
def all_change_talk(constant_encoder):
    classifier = load_encoder("talk", constant_encoder("change", "other"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("kbart.coaching.change_talk.embedded_classifier", lambda: classifier)
        yield


@contextmanager
def launched(app):
    """Yields the address of a Gradio app on loopback."""
    from kbart.app import launch

    with socket.create_server(("127.0.0.1", 0)) as free:  # two test processes would race for Gradio's usual port
        port = free.getsockname()[1]
    try:
        yield launch(app, server_name="127.0.0.1", server_port=port, prevent_thread_lock=True, quiet=True)[1]
    finally:
        app.close()


@pytest.fixture(scope="module")
def address(model_folder, own_kb, sentence_encoder, all_change_talk):
    from kbart.app import build_app

    with launched(build_app(load(model_folder, own_kb, {"encoder": sentence_encoder}))) as address:
        yield address
