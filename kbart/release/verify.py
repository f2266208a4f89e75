"""Opens each folder as a user would, in a clean process that cannot import the installed package."""

import os
import subprocess
import sys
import tempfile
import venv
from importlib.metadata import version
from pathlib import Path

MODEL = """
import sys
sys.modules["kbart"] = sys.modules["peft"] = None
from transformers import AutoModel, AutoProcessor, pipeline
folder, said = sys.argv[1], "I had a hard time sticking to my diet."
model = AutoModel.from_pretrained(folder, trust_remote_code=True)
processor = AutoProcessor.from_pretrained(folder, trust_remote_code=True)
assert model.generate(**processor(said, return_tensors="pt"), max_new_tokens=4).shape[1] > 2
assert "reflections" in pipeline("counseling-reflection", model=folder, trust_remote_code=True)(said)
"""
DATASET = """
import sys
from datasets import get_dataset_config_names, load_dataset
assert len(load_dataset(sys.argv[1], split="train"))
assert all(load_dataset(sys.argv[1], name) for name in get_dataset_config_names(sys.argv[1]))
"""
SPACE = """
import sys
sys.path.insert(0, sys.argv[1])
import app
from gradio_client import Client
assert app.kbart.__file__.startswith(sys.argv[1])
url = app.launch(app.demo, prevent_thread_lock=True, server_name="127.0.0.1")[1]
assert "reflections" in Client(url).predict("I had a hard time sticking to my diet.", api_name="/reflect")
"""


def run(command: list[str | Path], scratch: str, failure: str) -> None:
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    environment.update(HF_MODULES_CACHE=f"{scratch}/modules", HF_DATASETS_CACHE=f"{scratch}/datasets")
    result = subprocess.run(
        command, cwd=scratch, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    if result.returncode:
        raise ValueError(f"{failure}: {(result.stderr.strip().splitlines() or ['the process was stopped'])[-1]}")


def space_python(folder: Path, scratch: str) -> Path:
    """A new environment with only the Space's own requirements, as the Hub would make."""
    builder = venv.EnvBuilder(with_pip=True)
    builder.create(f"{scratch}/environment")
    python = Path(builder.ensure_directories(f"{scratch}/environment").env_exe)
    pins = [f"{name}=={version(name).partition('+')[0]}" for name in ("gradio", "torch")]
    run(
        [python, "-m", "pip", "install", "-r", folder / "requirements.txt", *pins],
        scratch,
        "The Space's requirements could not be installed",
    )
    return python


def verify(part: str, folder: Path) -> None:
    folder = folder.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        offline = os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true")
        python = space_python(folder, scratch) if part == "space" and not offline else sys.executable
        script = {"model": MODEL, "space": SPACE}.get(part, DATASET)
        run([python, "-B", "-c", script, folder], scratch, f"{folder} failed its check")
