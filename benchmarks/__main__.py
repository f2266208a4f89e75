"""`python -m benchmarks [NAME ...]` prints the figures, and keeps them in results/benchmarks."""

import argparse
import json
import platform
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import torch
import transformers

from kbart.storage import write_json

NAMES = ("generation", "pipeline", "memory", "startup", "search", "embedding", "training")
RESULTS = Path(__file__).parent.parent / "results" / "benchmarks"


def run(name: str) -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    setting = {
        "cpu": torch.cpu.get_capabilities().get("cpu_name", platform.machine()),
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "threads": torch.get_num_threads(),
        "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None,
        "torch": torch.__version__,
        "transformers": transformers.__version__,
    }
    figures = import_module(f"benchmarks.{name}").measure()
    write_json(RESULTS / f"{name}.json", {"setting": setting, **figures})
    print(name, json.dumps(figures, indent=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)} and gpu (default: all but gpu)"
    )
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - {*NAMES, "gpu"}:
        parser.error(f"there is no benchmark named {unknown.pop()}")
    if len(names) == 1:
        run(names[0])
    else:  # a process each, so that one's memory and threads do not affect the next
        sys.exit(max(subprocess.call([sys.executable, "-m", "benchmarks", name]) for name in names))
