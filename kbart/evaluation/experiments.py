"""Runs the grid. A run that has its file in the results is never repeated, and one that was cut off resumes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..cards import read_manifest
from ..storage import read_json, read_jsonl, remove, write_json, write_jsonl
from ..training import run as training
from ..training.recipe import load_recipe, make_recipe
from .bootstrap import tally
from .grid import DOMAIN, RUNS
from .knowledge_use import knowledge_use
from .predictions import predict, read_predictions
from .report import write_report
from .tables import trivial_systems

FORMAT_VERSION = 1
# The paper keeps every tail. At the product's bar, most dialogues would get none from ConceptNet alone.
PAPER_COMET = ["atomic=0", "min_confidence=0.1"]
SMALL_COMET = ["sample=24000", "batch_size=64", "evaluations=1"]  # a quarter of an hour on a CPU


@dataclass
class Experiments:
    recipe: str
    overrides: Sequence[str]
    out: Path
    results: Path
    conceptnet: str = "full"
    bertscore_model: str = "roberta-large"

    def run(self, seeds: int, only: Sequence[str] = (), train: bool = True) -> None:
        if unknown := set(only) - set(RUNS):
            raise ValueError(f"There is no run named {unknown.pop()}. The runs are: {', '.join(RUNS)}.")
        for seed in range(seeds) if train else ():
            for name in only or RUNS:
                if not (self.results / "runs" / f"{name}-{seed}.json").exists():
                    self.run_one(name, seed)
                    write_report(self.results)
                else:
                    self.check_settings()
        write_report(self.results)

    def check_settings(self) -> dict[str, Any]:
        """Rows can be compared only if they share their data and their training budget."""
        settings = load_recipe(self.recipe, self.overrides).model_dump(mode="json", exclude={"out"})
        path, current = self.results / "settings.json", {"recipe": settings, "bertscore_model": self.bertscore_model}
        if not path.exists():
            write_json(path, current)
        elif read_json(path) != current:
            raise ValueError(f"{self.results} holds runs with other settings. Choose another --results and --out.")
        return settings

    def run_one(self, name: str, seed: int) -> None:
        shared, folder = self.check_settings(), self.out / f"{name}-{seed}"
        settings = {**shared, **RUNS[name], "seed": seed, "out": folder}
        settings["kb"] = [str(self.knowledge_base(base, shared["transcripts"])) for base in RUNS[name].get("kb", [])]
        if {"generated", "both"} & set(settings["knowledge"]) and "comet" not in settings["parts"]:
            settings["parts"] = {**settings["parts"], "comet": str(self.conceptnet_comet())}
        recipe, path = make_recipe(settings), folder / "predictions.jsonl"
        if not path.exists():
            write_jsonl(path, predict(training.train(recipe), recipe, "test"))
        for large in ("model", "state.safetensors"):  # sixty of them would fill a disk
            remove(folder / large)
        rows, run = read_predictions(path), read_json(folder / "run.json")
        for trivial, own in trivial_systems(rows).items():
            if not (target := self.results / "runs" / f"{trivial}-0.json").exists():
                write_json(target, {"format_version": FORMAT_VERSION, **tally(own, self.bertscore_model)}, compact=True)
        result = {
            "format_version": FORMAT_VERSION,
            "settings": {**RUNS[name], "seed": seed},
            "validation": run["validation"],
            "training_seconds": run["training_seconds"],
            "precision": training.chosen_precision(recipe),
            "knowledge_sources": Counter(item["source"] for row in rows for item in row["knowledge"]),
            "knowledge_use": knowledge_use(rows),
            **tally(rows, self.bertscore_model),
        }
        write_json(self.results / "runs" / f"{name}-{seed}.json", result, compact=True)

    def conceptnet_comet(self) -> Path:
        folder = self.out / "comet"
        if not (folder / "run.json").exists():
            size = SMALL_COMET if self.conceptnet == "small" else []
            training.train(load_recipe("comet", [*PAPER_COMET, *size, f"out={folder}"]))
        write_json(self.results / "comet.json", read_json(folder / "run.json"))
        return folder / "model"

    def knowledge_base(self, name: str, transcripts: str | None) -> Path:
        from ..knowledge.conceptnet import build_conceptnet
        from ..mining.stages import Mining

        folder = self.out / name
        mining = Mining(folder, corpus=[Path(transcripts)] if transcripts else [])
        if not folder.exists():
            mining.run() if name == DOMAIN else build_conceptnet(folder, self.conceptnet)
        facts = read_manifest(folder)
        if name == DOMAIN:
            mentions = read_jsonl(mining.stages / "1-mentions.jsonl")
            facts["confidences"] = {
                kind: [round(one["confidence"], 2) for one in mentions if one["type"] == kind]
                for kind in sorted({one["type"] for one in mentions})
            }
        write_json(self.results / f"{name}.json", facts, compact=True)
        return folder
