"""Uploads a release. Each step can be repeated, so after a failure the same command finishes the job."""

from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import validate_repo_id

from ..cards import MANIFEST, read_manifest

# part: name, type
REPOS = {
    "model": ("kbart", "model"),
    "counseling-kb": ("kbart-counseling-kb", "dataset"),
    "conceptnet-surface": ("kbart-conceptnet-surface", "dataset"),
    "corpus": ("kbart-corpus", "dataset"),
    "space": ("kbart-demo", "space"),
}


def repo_ids(namespace: str, parts: Sequence[str]) -> dict[str, str]:
    validate_repo_id(f"{namespace}/kbart")
    return {part: f"{namespace}/{name}" for part, (name, _) in REPOS.items() if part in parts}


def check_token() -> None:
    if not get_token():
        raise ValueError("Uploading needs a Hugging Face token that can write: run `hf auth login`, or set HF_TOKEN.")


def upload(folder: Path, parts: Sequence[str], namespace: str, public: bool) -> None:
    api, repos = HfApi(), repo_ids(namespace, parts)
    manifests = {part: read_manifest(folder / part) for part in repos}
    for part, manifest in manifests.items():
        if manifest["kind"] != part or not manifest.get("publishable"):
            raise ValueError(
                f"{folder / part} comes from private transcripts or from text of unknown licence. Nothing was uploaded."
            )
    for part, repo in repos.items():
        kind = REPOS[part][1]
        try:
            api.create_repo(
                repo, repo_type=kind, private=not public, exist_ok=True, space_sdk="gradio" if kind == "space" else None
            )
            if not public and not api.repo_info(repo, repo_type=kind).private:
                raise ValueError(f"{repo} exists and is public. Add --public to upload to it.")
            if part == "space":
                bases = [repos[name] for name in ("counseling-kb", "conceptnet-surface") if name in repos]
                for key, value in {"KBART_MODEL": repos.get("model"), "KBART_KB": ",".join(bases)}.items():
                    if value:
                        api.add_space_variable(repo, key, value)
            # Only what kbart wrote: a transcript left in the folder stays here.
            api.upload_folder(
                repo_id=repo,
                repo_type=kind,
                folder_path=folder / part,
                allow_patterns=[MANIFEST, *manifests[part]["files"]],
                commit_message="Release with kbart",
            )
        except ValueError:
            raise
        except Exception as error:  # huggingface_hub passes on its HTTP library's errors
            cause = (
                f"the Hub answered {error.response.status_code}"
                if isinstance(error, HfHubHTTPError)
                else "the Hub could not be reached"
            )
            raise OSError(f"Could not upload {repo}: {cause}. Run the same command again to finish.") from error
        print(f"Uploaded {repo}")
    if "space" in repos and len(repos) > 1 and not public:
        print("To read the private repos, the Space needs a read token: add it in its settings as the secret HF_TOKEN.")
