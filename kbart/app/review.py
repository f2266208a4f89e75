"""The Review tab."""

from typing import Any

import gradio as gr

from ..coaching.report import labels_csv, report_body, report_page
from ..coaching.review import LABELS, Review
from ..dialogue.formats import READERS
from ..dialogue.roles import UnknownRoles, assign_roles
from ..dialogue.transcripts import Transcript, read_transcripts
from ..rendering import render
from .service import MAX_UPLOAD_BYTES, PRIVATE, Service, download, explained, uploaded

MAX_SPEAKERS = 20
MAX_SKIPPED_SHOWN = 20
PROGRESS = gr.Progress()  # as a default argument, it tells Gradio to track a function


def ask_for_counselor(transcripts: list[Transcript], number: int) -> Any:
    speakers = transcripts[number].speakers
    if len(speakers) > MAX_SPEAKERS:
        raise ValueError(f"Found {len(speakers)} speakers, and a review takes up to {MAX_SPEAKERS}.")
    try:
        guess = next((name for name, role in assign_roles(speakers).items() if role == "counselor"), None)
    except UnknownRoles:
        guess = None
    return gr.Radio(speakers, value=guess)


def read_upload(name: str) -> tuple[Any, ...]:
    with uploaded(name) as path:
        transcripts = read_transcripts(path)
    skipped = [{"text": line, "source": "not read as speech"} for line in transcripts[0].skipped]
    if more := skipped[MAX_SKIPPED_SHOWN:]:
        skipped[MAX_SKIPPED_SHOWN:] = [{"text": f"and {len(more)} more lines", "source": "not read as speech"}]
    choices = [(transcript.name, number) for number, transcript in enumerate(transcripts)]
    conversation = gr.Dropdown(choices, value=0, visible=len(transcripts) > 1)
    shown = render("sentences", rows=skipped, empty="")
    return (
        transcripts,
        conversation,
        ask_for_counselor(transcripts, 0),
        gr.Column(visible=True),
        shown,
        gr.Column(visible=False),
    )


def show(review: Review) -> tuple[Any, ...]:
    return (
        review,
        report_body(review),
        download("review.html", report_page(review).encode()),
        download("labels.csv", labels_csv(review)),
    )


def correct(review: Review, number: int | None, labels: list[str]) -> tuple[Any, ...]:
    if number is None:
        raise ValueError("Choose the turn to correct.")
    review.correct(number, labels)
    return show(review)


def add_tab(app: gr.Blocks, service: Service) -> None:
    transcripts, review = gr.State([]), gr.State()
    gr.Markdown(
        f"Upload a transcript of up to {MAX_UPLOAD_BYTES // 10**6} MB: from Zoom, Teams or Otter, or typed "
        f"({', '.join(READERS)}). The file is deleted once it has been read."
    )
    upload = gr.UploadButton("Upload a transcript", file_types=list(READERS), variant="primary")
    with gr.Column(visible=False) as confirmation:
        conversation = gr.Dropdown([], label="Conversation")
        counselor = gr.Radio([], label="Who is the counselor?")
        skipped = gr.HTML()
        start = gr.Button("Review", variant="primary")
    with gr.Column(visible=False) as results:
        with gr.Row():
            page, sheet = gr.DownloadButton("Download the report"), gr.DownloadButton("Download the labels (CSV)")
        with gr.Accordion("Correct a label", open=False):
            turn = gr.Dropdown([], label="Counselor's turn")
            labels = gr.CheckboxGroup(list(LABELS), label="What it is")
            save = gr.Button("Save the label")
        report = gr.HTML(elem_id="report")

    def run(
        transcripts: list[Transcript], number: int, counselor: str | None, _: gr.Progress = PROGRESS
    ) -> tuple[Any, ...]:
        if not counselor:
            raise ValueError("Choose who the counselor is.")
        review = service.review(transcripts[number].turns(counselor))
        choices = [
            (f"{turn.number}. {turn.text[:80]}", turn.number) for turn in review.turns if turn.speaker == "counselor"
        ]
        return *show(review), gr.Dropdown(choices, value=None), gr.Column(visible=True)

    shown = [review, report, page, sheet]
    upload.upload(
        explained(read_upload),
        upload,
        [transcripts, conversation, counselor, confirmation, skipped, results],
        **PRIVATE,
    )
    conversation.input(explained(ask_for_counselor), [transcripts, conversation], counselor, **PRIVATE)
    start.click(
        explained(run),
        [transcripts, conversation, counselor],
        [*shown, turn, results],
        show_progress_on=counselor,
        **PRIVATE,
    )
    turn.input(explained(lambda review, number: review.turns[number - 1].labels), [review, turn], labels, **PRIVATE)
    save.click(explained(correct), [review, turn, labels], shown, **PRIVATE)
