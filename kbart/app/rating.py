"""The page on which people rate a study. Every answer is saved at once."""

from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from ..evaluation.study import INSTRUCTIONS, POINTS, SCALES, rater_path, read_answers, read_items, save_answers
from ..rendering import render
from .service import PRIVATE, explained
from .shell import private_blocks


def build_rating_app(folder: Path, rater: str) -> gr.Blocks:
    items, path = read_items(folder), rater_path(folder, rater)
    answers = read_answers(path, items) if path.exists() else {}
    letters = list(items[0]["responses"])
    numbers = sorted({number for item in items for number in item["knowledge"]})
    questions = [*((letter, name) for letter in letters for name in SCALES), *((number, "helps") for number in numbers)]

    def best_of(number: int) -> str | None:
        return next((letter for letter in letters if answers.get((number, letter), {}).get("best") == "yes"), None)

    def show(number: int | None, step: int = 0) -> list[Any]:
        number = (
            min(len(items), max(1, number + step))
            if number
            else next((at for at in range(1, len(items)) if not best_of(at)), len(items))
        )
        item = items[number - 1]
        given = [
            gr.Radio(
                value=answers.get((number, letter), {}).get(name),
                visible=letter in letters or letter in item["knowledge"],
            )
            for letter, name in questions
        ]
        return [number, f"### Item {number} of {len(items)}", render("rating", item=item), best_of(number), *given]

    def answer(letter: str, name: str, number: int, value: str) -> None:
        changes = {other: "yes" if other == value else "no" for other in letters} if name == "best" else {letter: value}
        for row, given in changes.items():
            answers.setdefault((number, row), {})[name] = given
        save_answers(path, items, answers)

    with private_blocks("kbart rating study") as app:
        gr.Markdown(INSTRUCTIONS)
        current, heading, shown, radios = gr.State(), gr.Markdown(), gr.HTML(), []
        for letter in letters:
            with gr.Row():
                radios += [gr.Radio(list(POINTS), label=f"{letter}: {name}") for name in SCALES]
        with gr.Row():
            radios += [gr.Radio(["yes", "no"], label=f"Knowledge {number} helps") for number in numbers]
            best = gr.Radio(letters, label="Best response")
        with gr.Row():
            back, onward = gr.Button("Back"), gr.Button("Next", variant="primary")
        # One queue, so that an answer is saved before the item changes.
        in_order = {"concurrency_id": "rating", "trigger_mode": "multiple", "show_progress": "hidden", **PRIVATE}
        for (letter, name), radio in zip([*questions, ("", "best")], [*radios, best], strict=True):
            radio.input(explained(partial(answer, letter, name)), [current, radio], **in_order)
        for event, step in ((app.load, 0), (back.click, -1), (onward.click, 1)):
            event(explained(partial(show, step=step)), current, [current, heading, shown, best, *radios], **in_order)
    return app
