"""What the tabs and the API share: the models, the limits, and the handling of errors and files."""

import html
import os
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import wraps
from pathlib import Path
from typing import Any

import gradio as gr

from ..coaching.feedback import Feedback
from ..coaching.review import Review, review_conversation
from ..dialogue.roles import UnknownRoles
from ..dialogue.transcripts import MAX_TRANSCRIPT_BYTES, read_pasted
from ..hub.turns import Turn

MODEL_THREAD = ThreadPoolExecutor(1)
MAX_UPLOAD_BYTES = MAX_TRANSCRIPT_BYTES
MAX_TYPED_CHARACTERS = 20_000
PRIVATE: dict[str, Any] = {"api_visibility": "private"}


def explained(function: Callable[..., Any]) -> Callable[..., Any]:
    """Show errors in the page, and keep them out of the log: they can quote a visitor's text."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            message = str(error) if isinstance(error, ValueError) else f"Something went wrong ({type(error).__name__})."
        raise gr.Error(html.escape(message, quote=False), print_exception=False)

    return call


def typed_turns(text: str) -> list[Turn]:
    if len(text or "") > MAX_TYPED_CHARACTERS:
        raise ValueError(f"The dialogue is over the limit of {MAX_TYPED_CHARACTERS:,} characters.")
    try:
        return read_pasted(text or "").turns()
    except UnknownRoles as error:
        raise ValueError(
            f"Who is the counselor? Write Counselor: and Client: in place of {' and '.join(error.speakers[:4])}."
        ) from error


@contextmanager
def uploaded(name: str) -> Iterator[Path]:
    """An upload, which is deleted as soon as it has been read."""
    try:
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def download(name: str, content: bytes) -> str:
    """A file at an address that cannot be guessed, in the folder that Gradio empties."""
    path = Path(tempfile.mkdtemp(dir=os.environ["GRADIO_TEMP_DIR"], prefix=os.urandom(16).hex())) / name
    path.write_bytes(content)
    return str(path)


def on_model_thread(work: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Load and run the models on one thread. Tokenizers and caches are not safe to share, and once a second thread has
    computed with torch, OpenMP has more workers than cores and runs at half its speed."""
    return MODEL_THREAD.submit(copy_context().run, work, *args, **kwargs).result()


class Service:
    def __init__(self, pipeline: Any, on_device: Callable[..., Any]) -> None:
        self.pipeline = pipeline
        self.feedback = Feedback(pipeline.scorer, pipeline.safety, pipeline.resources)
        jobs: dict[str, Callable[..., Any]] = {
            "reflect": pipeline,
            "rate": self.feedback.rate,
            "review": lambda turns: review_conversation(pipeline, turns, gr.Progress().tqdm),
            "search": lambda *args: pipeline.retriever.search(*args),
        }

        def run_job(name: str, *args: Any, **kwargs: Any) -> Any:
            return jobs[name](*args, **kwargs)

        self._run_job = on_device(run_job)

    def run(self, name: str, *args: Any, **kwargs: Any) -> Any:
        return on_model_thread(self._run_job, name, *args, **kwargs)

    def reflect(self, dialogue: str, n: int = 3, style: str | None = None, use: str | None = None) -> dict[str, Any]:
        """Suggest reflections for a client's statement or a typed dialogue."""
        return self.run("reflect", typed_turns(dialogue), n=n, style=style, use=use)

    def score(self, client: str, reply: str) -> dict[str, Any]:
        """Rate a reply as a reflection."""
        return self.run("rate", [self.feedback.check(typed_turns(client), reply)])[0]

    def search(self, text: str, n: int = 10, entity: str = "", relation: str = "") -> list[dict[str, Any]]:
        """Search the knowledge bases."""
        if not self.pipeline.retriever:
            raise ValueError("There is no knowledge base.")
        return self.run("search", text or entity or "", n, entity or "", relation or "")

    def review(self, turns: list[Turn]) -> Review:
        return self.run("review", turns)

    def add_endpoints(self) -> None:
        for endpoint in (self.reflect, self.score, self.search):
            gr.api(explained(endpoint), api_name=endpoint.__name__)
