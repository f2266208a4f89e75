"""`kbart release`: builds whatever is missing, checks it in a clean process, and uploads it if asked."""

import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..cards import MANIFEST, hub_folder
from ..checkpoints import default_model, write_model_folder
from ..loading import load_model, model_source
from .model_card import write_model_card
from .space import write_space
from .upload import check_token, repo_ids, upload
from .verify import verify


@dataclass
class Release:
    folder: Path
    parts: Sequence[str]
    model: str | None = None
    conceptnet: str = "full"
    namespace: str | None = None
    public: bool = False

    def run(self) -> None:
        if self.public and not self.namespace:
            raise ValueError("--public only has a meaning with --push NAMESPACE.")
        if self.namespace:
            check_token()
        for part in self.parts:
            self.write(part)
        for part in self.parts:
            print(f"Checking {self.folder / part}", file=sys.stderr)
            verify(part, self.folder / part)
        if self.namespace:
            upload(self.folder, self.parts, self.namespace, self.public)
        print(f"Wrote {', '.join(str(self.folder / part) for part in self.parts)}")

    def write(self, part: str) -> None:
        target = self.folder / part
        links = repo_ids(self.namespace, self.parts) if self.namespace else {}
        if part == "model":
            self.write_model(target, links)
        elif part == "space":
            write_space(target, links)
        elif part == "corpus":
            from .corpus import write_corpus

            write_corpus(target)
        elif (target / MANIFEST).exists():
            print(f"Keeping {target}, which is already built.", file=sys.stderr)
        elif part == "counseling-kb":
            from ..mining.stages import Mining

            Mining(target).run()
        else:
            from ..knowledge.conceptnet import build_conceptnet

            build_conceptnet(target, self.conceptnet)

    def write_model(self, target: Path, links: dict[str, str]) -> None:
        with hub_folder(target, "model") as (draft, manifest):
            if self.model:
                from ..hub.parts import PARTS

                source = Path(model_source(self.model))
                # Saved afresh, so that nothing else in the folder, such as predictions, comes along.
                write_model_folder(
                    *load_model(source), draft, {name: source / name for name in PARTS if (source / name).is_dir()}
                )
            else:
                shutil.copytree(
                    default_model(),
                    draft,
                    dirs_exist_ok=True,
                    copy_function=shutil.copyfile,
                    ignore=shutil.ignore_patterns("__pycache__"),
                )
            write_model_card(draft, links, is_default=not self.model)
            manifest["publishable"] = True
