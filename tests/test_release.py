import json
import tomllib

import pytest
from conftest import REFLECTION, ROOT, SAID, python, serve
from hub_server import make_hub
from huggingface_hub import HfApi

from kbart.cards import hub_folder
from kbart.release import folders, upload

LOAD_BY_ID = """
import sys
from datasets import load_dataset
from transformers import pipeline
options = {"token": "test-token", "revision": "v1"}
reflect = pipeline("counseling-reflection", model="me/kbart", trust_remote_code=True, **options)
print(reflect(sys.argv[1])["reflections"][0]["text"])
print(len(load_dataset("me/kbart-corpus", split="train", token="test-token")) > 3000)
"""


@pytest.fixture
def hub(monkeypatch):
    repos, requests, failures = {}, [], []
    with serve(make_hub(repos, requests, failures)) as address:
        monkeypatch.setenv("HF_TOKEN", "test-token")
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(upload, "HfApi", lambda: HfApi(endpoint=address))
        yield address, repos, requests, failures


def test_a_push_is_private_linked_repeatable_and_loads_by_id(hub, cli, model_folder, tmp_path, monkeypatch):
    address, repos, requests, failures = hub
    monkeypatch.setattr(folders, "verify", lambda part, folder: None)
    command = [
        "release",
        tmp_path / "out",
        "--model",
        model_folder,
        "--only",
        "model",
        "--only",
        "corpus",
        "--only",
        "space",
        "--push",
        "me",
    ]
    failures.append("kbart-corpus/commit")
    assert "Could not upload me/kbart-corpus: the Hub answered 403" in cli(*command)[2]
    (tmp_path / "out" / "model" / "transcript.txt").write_text("private")
    assert cli(*command)[0] == 0
    assert all(repo["private"] for repo in repos.values()) and "transcript.txt" not in repos["me/kbart"]["files"]
    assert b"me/kbart-corpus" in repos["me/kbart"]["files"]["README.md"]
    assert repos["me/kbart-demo"]["variables"] == {"KBART_MODEL": "me/kbart"}
    assert {"app.py", "requirements.txt", "kbart/hub/modeling_kbart.py"} <= set(repos["me/kbart-demo"]["files"])

    requests.clear()
    printed = python(
        "-c",
        LOAD_BY_ID,
        SAID,
        cwd=tmp_path,
        HF_ENDPOINT=address,
        HF_HOME=str(tmp_path / "hf"),
        HF_TOKEN="",
        HF_UPDATE_DOWNLOAD_COUNTS="0",
    )
    assert printed.splitlines() == [REFLECTION, "True"]
    assert not any(path.startswith("/me/kbart/resolve/main/") for _, path in requests)


def test_pages_of_unknown_licence_are_never_uploaded(hub, tmp_path):
    with hub_folder(tmp_path / "counseling-kb", "counseling-kb") as (_, manifest):
        manifest["publishable"] = False
    with pytest.raises(ValueError, match="Nothing was uploaded"):
        upload.upload(tmp_path, ["counseling-kb"], "me", public=False)
    assert hub[2] == []


def test_a_private_push_never_goes_to_a_public_repo(hub, tmp_path):
    hub[1]["me/kbart"] = {"private": False, "files": {}}
    with hub_folder(tmp_path / "model", "model") as (_, manifest):
        manifest["publishable"] = True
    with pytest.raises(ValueError, match="is public"):
        upload.upload(tmp_path, ["model"], "me", public=False)


def test_a_folder_that_does_not_load_fails_its_check(tmp_path):
    (tmp_path / "README.md").write_text(json.dumps("no data"))
    with pytest.raises(ValueError, match="failed its check"):
        folders.verify("corpus", tmp_path)


def test_the_space_requires_all_that_the_package_does():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert set(needed) <= set((ROOT / "space" / "requirements.txt").read_text().split())
