"""The Practice tab."""

import random
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gradio as gr

from ..dialogue.corpora import CORPUS
from ..files import TABLE_SUFFIXES, check_file, read_texts, spreadsheet_bytes
from ..hub.turns import tidy
from ..rendering import render
from .service import MAX_UPLOAD_BYTES, PRIVATE, Service, download, explained, uploaded

OWN_TOPIC = "Your statements"
TEXT_COLUMNS = ("text", "statement", "statements", "client", "client statement", "prompt")


def read_bank(path: Path) -> dict[str, list[str]]:
    """Statements by topic, from a table with `text` and maybe `topic`, or from a text file with one on each line."""
    check_file(path, MAX_UPLOAD_BYTES)
    bank = defaultdict(list)
    spellings: dict[str, str] = {}
    for row in read_texts(path, TEXT_COLUMNS, {"topic": ["topic"]}):
        topic = tidy(row["topic"]).rstrip(".") or OWN_TOPIC
        bank[spellings.setdefault(topic.casefold(), topic)].append(row["text"])
    if not bank:
        raise ValueError(f"{path.name} holds no statements.")
    return dict(bank)


@dataclass
class Visit:
    bank: dict[str, list[str]]
    statement: str = ""
    seen: set[str] = field(default_factory=set)
    attempts: list[list[Any]] = field(default_factory=list)

    def draw(self, topic: str) -> None:
        unseen = [text for text in self.bank[topic] if text not in self.seen]
        self.statement = random.choice(unseen or self.bank[topic])
        self.seen.add(self.statement)


def add_tab(app: gr.Blocks, service: Service) -> None:
    bank = read_bank(CORPUS / "statements" / "practice.tsv")
    visit = gr.State(Visit(bank))
    with gr.Row():
        with gr.Column(scale=3):
            statement = gr.HTML(elem_id="statement")
            reply = gr.Textbox(label="Your reflection", placeholder="Say back what you heard.")
            with gr.Row():
                check_button = gr.Button("Check my reply", variant="primary")
                reveal_button = gr.Button("Reveal suggestions")
                next_button = gr.Button("Next statement")
            feedback = gr.HTML(elem_id="feedback")
            revealed = gr.HTML(elem_id="revealed")
        with gr.Column(scale=1):
            topic = gr.Dropdown(list(bank), label="Topic", info="The statements are model-written.")
            upload = gr.UploadButton("Use your own statements", file_types=[".txt", *TABLE_SUFFIXES])
            progress = gr.DownloadButton("Download my progress", interactive=False)

    def draw(visit: Visit, topic: str) -> tuple[Any, ...]:
        visit.draw(topic)
        return visit, render("statement", text=visit.statement), "", "", ""

    def use_file(visit: Visit, name: str) -> tuple[Any, ...]:
        with uploaded(name) as path:
            visit.bank = read_bank(path)
        first = next(iter(visit.bank))
        return *draw(visit, first), gr.Dropdown(list(visit.bank), value=first, info="From your file.")

    def check(visit: Visit, reply: str) -> tuple[Any, ...]:
        result = service.run("rate", [service.feedback.check(visit.statement, reply)])[0]
        visit.attempts.append([visit.statement, reply, result["kind"], result["score"], result["reason"]])
        reflections = sum(attempt[2].endswith("reflection") for attempt in visit.attempts)
        sheet = download(
            "practice.csv", spreadsheet_bytes([["client", "reply", "kind", "score", "reason"], *visit.attempts])
        )
        shown = render("feedback", result=result, reflections=reflections, attempts=len(visit.attempts))
        return visit, shown, gr.DownloadButton(value=sheet, interactive=True)

    def reveal(visit: Visit) -> str:
        return render("suggestions", results={"kbart suggests": service.run("reflect", visit.statement)})

    drawn = [visit, statement, reply, feedback, revealed]
    gr.on(
        [app.load, next_button.click, topic.input],
        explained(draw),
        [visit, topic],
        drawn,
        show_progress="hidden",
        **PRIVATE,
    )
    upload.upload(explained(use_file), [visit, upload], [*drawn, topic], **PRIVATE)
    gr.on([check_button.click, reply.submit], explained(check), [visit, reply], [visit, feedback, progress], **PRIVATE)
    reveal_button.click(explained(reveal), visit, revealed, **PRIVATE)
