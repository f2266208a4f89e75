"""The state that a run resumes from, in one safetensors file: Accelerate's own state files are pickles."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from accelerate import Accelerator
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.distributed.checkpoint import state_dict as gathered
from torch.optim import Optimizer

from ..storage import staged

FORMAT_VERSION = 1
WHOLE = gathered.StateDictOptions(full_state_dict=True, strict=False)


@dataclass
class Progress:
    run: str  # a fingerprint of the recipe and the data
    step: int = 0
    seconds: float = 0.0
    validation: list[dict[str, float]] = field(default_factory=list)
    scaler: dict[str, Any] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION


class RunState:
    def __init__(self, path: Path, run: str, model: nn.Module, optimizer: Optimizer, accelerator: Accelerator) -> None:
        self.path, self.model, self.optimizer, self.accelerator = path, model, optimizer, accelerator
        self.progress = Progress(run)
        self.best: dict[str, Tensor] = {}
        if path.exists():
            self._resume()

    def weights(self) -> dict[str, Tensor]:
        parameters = self.accelerator.unwrap_model(self.model).named_parameters()
        state: dict[str, Any] = gathered.get_model_state_dict(self.model, options=WHOLE)
        return {name: state[name].to("cpu", copy=True) for name, tensor in parameters if tensor.requires_grad}

    def load_weights(self, weights: dict[str, Any]) -> None:
        gathered.set_model_state_dict(self.model, weights, options=WHOLE)

    def save(self) -> None:
        groups = {"weights": self.weights(), "best": self.best}
        for name, moments in self._optimizer_state()["state"].items():
            groups[f"optimizer:{name}"] = moments
        if self.accelerator.scaler:
            self.progress.scaler = self.accelerator.scaler.state_dict()
        if self.accelerator.is_main_process:
            tensors = {f"{group}/{key}": value for group, values in groups.items() for key, value in values.items()}
            with staged(self.path) as draft:
                save_file(tensors, draft, metadata={"progress": json.dumps(asdict(self.progress))})

    def _optimizer_state(self) -> dict[str, Any]:
        return gathered.get_optimizer_state_dict(self.model, self.optimizer, options=WHOLE)

    def _resume(self) -> None:
        with safe_open(self.path, "pt") as file:
            progress = Progress(**json.loads(file.metadata()["progress"]))
        if progress.run != self.progress.run:
            raise ValueError(f"{self.path.parent} holds a run with other settings or data. Choose another `out`.")
        self.progress = progress
        groups: dict[str, dict[str, Tensor]] = {}
        for name, tensor in load_file(self.path).items():
            group, _, key = name.partition("/")
            groups.setdefault(group, {})[key] = tensor.clone()
        self.best = groups.pop("best", {})
        self.load_weights(groups.pop("weights"))
        moments = {group.removeprefix("optimizer:"): values for group, values in groups.items()}
        state = {**self._optimizer_state(), "state": moments}
        gathered.set_optimizer_state_dict(self.model, self.optimizer, state, options=WHOLE)
        if self.accelerator.scaler:
            self.accelerator.scaler.load_state_dict(progress.scaler)
