"""The Space's folder: the app, a copy of the package, and what the Hub needs to start it."""

import shutil
from importlib.metadata import version
from pathlib import Path

import yaml

from ..cards import hub_folder, write_card
from ..storage import PACKAGE

# A wheel has the folder inside the package, and a checkout beside it.
SPACE = PACKAGE / "space" if (PACKAGE / "space").exists() else PACKAGE.parent / "space"


def write_space(out: Path, links: dict[str, str]) -> None:
    _, front_matter, body = (SPACE / "README.md").read_text(encoding="utf-8").split("---\n", 2)
    metadata = {**yaml.safe_load(front_matter), "sdk_version": version("gradio")}
    if "model" in links:
        metadata["models"] = [links["model"]]
    if datasets := [repo for part, repo in links.items() if part not in ("model", "space")]:
        metadata["datasets"] = datasets
    with hub_folder(out, "space") as (draft, manifest):
        for name in ("app.py", "requirements.txt"):
            shutil.copyfile(SPACE / name, draft / name)
        shutil.copytree(
            PACKAGE,
            draft / "kbart",
            ignore=shutil.ignore_patterns("__pycache__", "space"),
            copy_function=shutil.copyfile,
        )
        write_card(draft, metadata, body)
        manifest["publishable"] = True
