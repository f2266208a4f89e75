"""The whole pipeline, through Python, `kbart reflect --batch` and the demo's API."""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gradio_client import Client
from tenacity import retry, stop_after_delay, wait_fixed

import kbart
from kbart.checkpoints import default_model
from kbart.coaching.review import review_conversation
from kbart.dialogue.corpora import read_annomi
from kbart.hub.turns import Turn
from kbart.storage import write_jsonl
from kbart.training.batches import chunks

from .common import race, run_python, seconds, stock_bart, stock_generate, test_dialogues

STOCK_BATCH = 16


def batch_command(dialogues: list[list[Turn]]) -> dict[str, float]:
    """Start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "in.jsonl"
        write_jsonl(path, ({"dialogue": turns} for turns in dialogues))
        started = time.perf_counter()
        memory = run_python("-m", "kbart", "reflect", "--batch", path)
    return {"dialogues/s": round(len(dialogues) / (time.perf_counter() - started), 2), "peak MB": round(memory)}


@contextmanager
def demo_client() -> Iterator[Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([sys.executable, "-m", "kbart", "demo", "--port", str(port)]) as server:
        try:
            connect = retry(stop=stop_after_delay(120), wait=wait_fixed(1), reraise=True)(Client)
            yield connect(f"http://127.0.0.1:{port}", verbose=False, analytics_enabled=False)
        finally:
            server.terminate()


def measure() -> dict[str, Any]:
    dialogues = test_dialogues()
    # First, as a child process starts out with its parent's peak memory.
    figures: dict[str, Any] = {"--batch": batch_command(dialogues)}
    pipeline, stock = kbart.load(device="cpu"), stock_bart(default_model())

    def generate(part: Any) -> None:
        stock_generate(stock, pipeline.processor.collate([pipeline.processor(turns) for turns in part]))

    sample = chunks(dialogues[::4], STOCK_BATCH)[:3]
    figures["batched generate fp32, dialogues/s"] = round(
        3 * STOCK_BATCH / sum(seconds(generate, one) for one in sample), 2
    )
    with demo_client() as client:

        def through_demo(turns: list[Turn]) -> None:
            client.predict("\n".join(f"{turn['speaker']}: {turn['text']}" for turn in turns), api_name="/reflect")

        systems: dict[str, Any] = {
            "kbart": pipeline,
            "kbart demo": through_demo,
            "one generate fp32": lambda turns: generate([turns]),
        }
        figures["one new dialogue, seconds"] = race(systems, dialogues[5::12])
    longest = max(read_annomi(), key=lambda conversation: len(conversation.utterances))
    turns = [Turn(speaker=one.speaker, text=one.text) for one in longest.utterances]
    figures["review"] = {
        "turns": len(turns),
        "words": sum(len(turn["text"].split()) for turn in turns),
        "seconds": round(seconds(review_conversation, pipeline, turns), 1),
    }
    return figures
