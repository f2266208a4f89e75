"""Writes folders for the Hub: Parquet files, a card, and a manifest with the format's version."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from .storage import read_json, staged, write_json

MANIFEST = "kbart.json"
FORMAT_VERSION = 1
PAPER = (
    "Siqi Shen, Verónica Pérez-Rosas, Charles Welch, Soujanya Poria and Rada Mihalcea. "
    "*Knowledge Enhanced Reflection Generation for Counseling Dialogues.* ACL 2022."
)


def check_replaceable(folder: Path) -> None:
    if folder.exists() and not (folder / MANIFEST).exists() and (folder.is_file() or any(folder.iterdir())):
        raise ValueError(f"{folder} holds files that kbart did not write. Choose a new or empty folder.")


@contextmanager
def hub_folder(folder: Path, kind: str) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yield a draft of the folder and its manifest to fill. Files that someone added to an earlier build are kept."""
    folder = folder.resolve()
    check_replaceable(folder)
    manifest: dict[str, Any] = {"format_version": FORMAT_VERSION, "kind": kind}
    with staged(folder) as draft:
        draft.mkdir()
        yield draft, manifest
        manifest["files"] = list_files(draft)
        write_json(draft / MANIFEST, manifest)
        if (folder / MANIFEST).exists():
            for name in set(list_files(folder)) - {MANIFEST, *read_manifest(folder)["files"], *manifest["files"]}:
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes((folder / name).read_bytes())


def list_files(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def read_manifest(folder: Path) -> dict[str, Any]:
    manifest = read_json(folder / MANIFEST)
    if manifest["format_version"] > FORMAT_VERSION:
        raise ValueError(f"{folder} has format {manifest['format_version']}, which needs a newer kbart.")
    return manifest


def write_card(folder: Path, metadata: Mapping[str, Any], body: str) -> None:
    front_matter = yaml.safe_dump(dict(metadata), sort_keys=False, allow_unicode=True)
    (folder / "README.md").write_text(f"---\n{front_matter}---\n\n{body.strip()}\n", encoding="utf-8")


def dataset_config(name: str, **splits: str | list[str]) -> dict[str, Any]:
    return {"config_name": name, "data_files": [{"split": split, "path": path} for split, path in splits.items()]}


def markdown_table(header: Sequence[str], rows: Any) -> str:
    def cell(value: Any) -> str:
        return f"{value:,}" if isinstance(value, int) else str(value).replace("|", "\\|")

    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in [header, ["---"] * len(header), *rows])
