import json

import pytest
import torch
import yaml
from conftest import SAID, python
from safetensors.torch import load_file

import kbart
from kbart.training.loop import Loop
from kbart.training.recipe import RECIPES, load_recipe
from kbart.training.run import train
from kbart.training.task import VocabularyLoss


@pytest.fixture
def recipe_file(backbones, parts, tmp_path):
    settings = {
        "task": "reflections",
        "backbone": str(backbones / "bart"),
        "corpora": ["written"],
        "parts": parts,
        "limit": 21,
    }
    settings |= {
        "batch_size": 4,
        "epochs": 2,
        "save_every": 2,
        "evaluations": 2,
        "precision": "fp32",
        "learning_rate": 1e-3,
    }
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(settings))
    return str(tmp_path / "tiny.yaml")


def weights(folder):
    return load_file(folder / "model.safetensors")


@pytest.mark.parametrize("name", sorted(path.stem for path in RECIPES.glob("*.yaml")))
def test_every_recipe_is_valid(name):
    assert load_recipe(name, ["seed=7"]).seed == 7


@pytest.mark.parametrize(
    ("override", "message"),
    [("epoch=3", "epoch:"), ("epochs=0", "epochs:"), ("epochs", "key=value"), ("task=x", "must be one of")],
)
def test_a_bad_override_is_named(cli, override, message):
    status, _, error = cli("train", "paper-base", override)
    assert status == 1 and message in error


def test_the_fast_loss_is_cross_entropy():
    logits, labels = torch.randn(5, 30, requires_grad=True), torch.randint(30, (5,))
    losses = VocabularyLoss.apply(logits, labels), torch.nn.functional.cross_entropy(logits, labels, reduction="sum")
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(*(torch.autograd.grad(loss / 3, logits) for loss in losses))


@pytest.mark.parametrize("lora_rank", [0, 4])
def test_a_stopped_run_resumes_to_the_same_weights(recipe_file, tmp_path, monkeypatch, lora_rank):
    whole, stopped = (load_recipe(recipe_file, [f"out={tmp_path / name}", f"lora_rank={lora_rank}"]) for name in "ab")
    expected, step, steps = weights(train(whole)), Loop.step, []

    def stop_once(loop, index):
        steps.append(index)
        if steps == list(range(8)):
            raise KeyboardInterrupt
        return step(loop, index)

    monkeypatch.setattr(Loop, "step", stop_once)
    with pytest.raises(KeyboardInterrupt):
        train(stopped)
    assert not (stopped.out / "model").exists()
    torch.testing.assert_close(weights(train(stopped)), expected, atol=0, rtol=0)
    assert steps[8:] == list(range(6, 12))
    assert kbart.load(stopped.out)(SAID)["model"].startswith("kbart-")
    with pytest.raises(ValueError, match="other settings"):
        train(stopped.model_copy(update={"seed": 1}))


def test_the_best_weights_are_kept_not_the_last(recipe_file, tmp_path, monkeypatch):
    losses, snapshots = iter([1.0, 2.0]), []

    def validate(loop):
        snapshots.append(loop.task.model.model.encoder.layers[0].fc1.weight.detach().clone())
        return next(losses)

    monkeypatch.setattr(Loop, "validation_loss", validate)
    saved = weights(train(load_recipe(recipe_file, [f"out={tmp_path}/a"])))["model.encoder.layers.0.fc1.weight"]
    assert torch.equal(saved, snapshots[0]) and not torch.equal(saved, snapshots[1])


def test_two_processes_with_accumulation_match_one(recipe_file, tmp_path):
    train(load_recipe(recipe_file, [f"out={tmp_path}/one", "dropout=0"]))
    launch = [
        "-m",
        "accelerate.commands.launch",
        "--config_file",
        "accelerate_configs/two-cpu-processes.yaml",
        "--num_processes",
        2,
    ]
    python(*launch, "train.py", recipe_file, f"out={tmp_path}/two", "dropout=0", "accumulation=2", OMP_NUM_THREADS="1")
    one, two = (json.loads((tmp_path / name / "run.json").read_text()) for name in ("one", "two"))
    assert (one["processes"], two["processes"]) == (1, 2)
    assert [check["loss"] for check in two["validation"]] == pytest.approx(
        [check["loss"] for check in one["validation"]], abs=1e-3
    )
    name = "model.decoder.layers.0.fc1.weight"
    torch.testing.assert_close(
        weights(tmp_path / "one/model")[name], weights(tmp_path / "two/model")[name], atol=1e-4, rtol=0
    )


def test_the_same_loop_trains_a_classifier_and_a_tagger(backbones, tmp_path, monkeypatch):
    from kbart.training import run
    from kbart.training.encoder_tasks import encoder_task, span_scores
    from kbart.training.tasks import entities

    tagged = [("I take insulin daily", [(7, 14, "drug")]), ("my blood sugar is high", [(3, 14, "test")])] * 20
    labelled = [("I smoke", None, "yes"), ("never again", None, "no")] * 20
    tasks = {
        "tagger": lambda recipe: encoder_task(
            recipe, ["drug", "test"], tagged, tagged, lambda model: span_scores(model, tagged), tags=True
        ),
        "classifier": lambda recipe: encoder_task(
            recipe,
            ["no", "yes"],
            labelled,
            labelled,
            lambda model: {"f1": round(model.classify(["I smoke"])[0]["yes"])},
            tags=False,
        ),
    }
    for name, build in tasks.items():
        monkeypatch.setattr(entities, "build", build)
        run.train(
            load_recipe(
                "entities",
                [
                    f"backbone={backbones / 'bert'}",
                    f"out={tmp_path / name}",
                    "learning_rate=0.02",
                    "batch_size=4",
                    "precision=fp32",
                ],
            )
        )
        assert json.loads((tmp_path / name / "run.json").read_text())["figures"]["f1"] == 1


def test_a_run_goes_on_from_an_adapter(recipe_file, tmp_path):
    first = train(load_recipe(recipe_file, [f"out={tmp_path / 'a'}", "lora_rank=4"]))
    onward = [f"out={tmp_path / 'b'}", f"adapter={first.parent / 'adapter'}", "learning_rate=1e-9"]
    with pytest.raises(ValueError, match="another backbone or `lora_rank`"):
        train(load_recipe(recipe_file, [*onward, "lora_rank=2"]))
    torch.testing.assert_close(weights(train(load_recipe(recipe_file, [*onward, "lora_rank=4"]))), weights(first))


def test_no_test_statement_is_in_the_training_data():
    from kbart.dialogue.corpora import CORPUS, read_judged, read_rows, read_written

    trained = {row["dialogue"][-1]["text"].lower() for row in read_written() + read_judged()}
    trained |= {row["text"].lower() for row in read_rows(CORPUS / "safety" / "train.tsv")}
    paths = list(CORPUS.glob("*/test.tsv"))
    assert len(paths) == 2
    assert not trained & {row["text"].lower() for path in paths for row in read_rows(path)}
