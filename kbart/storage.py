"""Where kbart keeps things, and how it writes them so that a half-written result is never taken for a whole one."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

PACKAGE = Path(__file__).parent


def cache_folder() -> Path:
    """The folder of everything derived. Only its owner can enter it, as it may hold text from transcripts."""
    folder = Path(os.environ.get("KBART_CACHE") or "~/.cache/kbart").expanduser()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def data_folder() -> Path:
    return Path(os.environ.get("KBART_DATA") or cache_folder() / "data").expanduser()


def fingerprint(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:16]


def fingerprint_files(paths: Iterable[Path]) -> str:
    digests = []
    for path in sorted(paths):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return fingerprint(digests)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at. It takes the place of `target` only once the block has finished."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft, old = (target.with_name(f".{state}-{target.name}") for state in ("partial", "old"))
    remove(draft)
    try:
        yield draft
        remove(old)
        if target.is_dir():
            target.rename(old)
        draft.replace(target)
    finally:
        remove(draft)
    remove(old)


def build_once(target: Path, build: Callable[[Path], object]) -> Path:
    """Return `target`, first building it if it is missing. Of several processes, one builds and the others wait."""
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_name(f".lock-{target.name}")):
            if not target.exists():
                with staged(target) as draft:
                    build(draft)
    return target


def build_shards(targets: Sequence[Path], build: Callable[[int, Path], object], description: str) -> None:
    """Build the missing ones. Under `accelerate launch`, each process starts on its own share, then waits."""
    from tqdm.auto import tqdm

    rank, processes = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    missing = [number for number, target in enumerate(targets) if not target.exists()]
    missing.sort(key=lambda number: number % processes != rank)
    for number in tqdm(missing, desc=description, disable=len(missing) < 2 or rank > 0):
        build_once(targets[number], partial(build, number))


def write_json(path: Path, value: Any, compact: bool = False) -> None:
    with staged(path) as draft:
        draft.write_text(json.dumps(value, indent=None if compact else 1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_jsonl(path: Path, rows: Iterable[Any]) -> None:
    with staged(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def read_jsonl(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
