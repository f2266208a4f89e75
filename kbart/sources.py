"""The public data sets and backbones that kbart builds on, pinned by checksum or revision."""

from pathlib import Path

from .storage import PACKAGE, cache_folder, data_folder, read_json

SOURCES: dict[str, dict[str, str]] = read_json(PACKAGE / "sources.json")

REVISIONS = {
    "cross-encoder/nli-deberta-v3-xsmall": "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    "facebook/bart-base": "aadd2ab0ae0c8268c7c9693540e9904811f36177",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-distilroberta-base-v1": "48bffbbd27bf028ecdd0cd55abb51236ec12ef1b",
}


def fetch(name: str) -> Path:
    """Return the checked local copy of a source: from `KBART_DATA`, which is only read, or else downloaded once."""
    import pooch

    source, path = SOURCES[name], data_folder() / name
    if not path.exists():
        path = cache_folder() / "data" / name
    if path.exists():
        if source["sha256"] and pooch.file_hash(str(path)) != source["sha256"]:
            raise ValueError(f"{path} does not have the expected checksum. Delete it to download it again.")
        return path
    try:
        return Path(pooch.retrieve(source["url"], source["sha256"], path.name, path.parent, progressbar=True))
    except ValueError as error:
        raise ValueError(f"The download from {source['url']} has the wrong checksum and was discarded.") from error
    except OSError as error:
        cause = error.strerror if isinstance(error.errno, int) else "the server could not be reached"
        raise OSError(
            f"Could not download {source['url']}: {cause}. Try again, or put the file at {data_folder() / name}."
        ) from error


def credit(*names: str) -> str:
    """A Markdown list of the makers and licences of some sources."""
    lines = (f"- {SOURCES[name]['credit']}. Licence: {SOURCES[name]['licence']}." for name in names)
    return "\n".join(dict.fromkeys(lines))
