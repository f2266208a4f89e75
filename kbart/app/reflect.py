"""The Reflect tab."""

from typing import Any

import gradio as gr

from ..hub.pipeline_kbart import SOURCES
from ..hub.turns import last_client_index
from ..rendering import render
from .drawing import draw_phrases, draw_tree
from .service import MAX_TYPED_CHARACTERS, PRIVATE, Service, explained, on_model_thread, typed_turns

EXAMPLE = "Client: I enjoy drinking with friends, but I hate the hangovers."
STYLES = {"mixed": None, "simple": "simple", "complex": "complex"}


def own_knowledge(text: str) -> list[Any]:
    lines = [line.strip() for line in (text or "").splitlines() if line.strip()]
    return [[part.strip() for part in line.split("|")] if line.count("|") == 2 else line for line in lines]


def add_tab(app: gr.Blocks, service: Service) -> None:
    sources = list(SOURCES if service.pipeline.retriever else SOURCES[:2])
    found = gr.State(([], []))  # the turns, and their knowledge
    with gr.Row():
        with gr.Column(scale=2):
            dialogue = gr.Textbox(
                EXAMPLE,
                label="Dialogue",
                lines=5,
                info=f"A statement, or turns marked Client and Counselor. Up to {MAX_TYPED_CHARACTERS:,} characters.",
            )
            style = gr.Radio(
                list(STYLES), value="mixed", label="Style", visible=service.pipeline.model.config.trained_styles
            )
            use = gr.Radio(sources, value=sources[-1], label="Knowledge")
            with gr.Row():
                suggest_button = gr.Button("Suggest reflections", variant="primary")
                compare_button = gr.Button("Compare side by side")
        with gr.Column(scale=3):
            suggestions = gr.HTML(elem_id="suggestions")
            phrases = gr.HTML(elem_id="phrases")
            pieces = gr.CheckboxGroup([], label="Knowledge used", info="Switch a piece off to see its effect.")
            sentences = gr.HTML()
            own = gr.Textbox(
                label="Add your own knowledge",
                placeholder="A sentence, or: smoking | causes | guilt",
                info="Press Enter to apply it.",
            )
    comparison = gr.HTML(elem_id="comparison")
    with gr.Accordion("How the model reads it: sentence tree and visibility matrix", open=False):
        tree = gr.HTML(elem_id="tree")

    def show(turns: Any, result: dict[str, Any]) -> tuple[str, ...]:
        knowledge = result["knowledge"]
        drawn_tree = on_model_thread(draw_tree, service.pipeline, turns[: last_client_index(turns) + 1], knowledge)
        retrieved = render("sentences", rows=[item for item in knowledge if "kb" in item], empty="")
        return render("suggestions", results={"": result}), draw_phrases(turns, knowledge), retrieved, drawn_tree

    def offer(turns: Any, knowledge: list[dict[str, Any]], chosen: list[int]) -> tuple[Any, ...]:
        choices = [(item["text"], number) for number, item in enumerate(knowledge)]
        return (turns, knowledge), gr.CheckboxGroup(choices, value=chosen, visible=bool(choices))

    def suggest(text: str, style: str, use: str) -> tuple[Any, ...]:
        turns = typed_turns(text)
        result = service.run("reflect", turns, style=STYLES[style], use=use)
        return *show(turns, result), *offer(turns, result["knowledge"], list(range(len(result["knowledge"]))))

    def adjust(state: Any, chosen: list[int], style: str, added: str = "") -> tuple[Any, ...]:
        turns, knowledge = state
        kept = [knowledge[number] for number in sorted(chosen)]
        result = service.run("reflect", turns, style=STYLES[style], knowledge=kept + own_knowledge(added))
        new = [item for item in result["knowledge"] if item not in knowledge]
        return (
            *show(turns, result),
            *offer(turns, knowledge + new, [*chosen, *range(len(knowledge), len(knowledge) + len(new))]),
            "",
        )

    def compare(text: str, style: str) -> str:
        turns = typed_turns(text)
        results = {f"Knowledge: {use}": service.run("reflect", turns, style=STYLES[style], use=use) for use in sources}
        return render("suggestions", results=results)

    outputs = [suggestions, phrases, sentences, tree, found, pieces]
    quiet = {"show_progress_on": suggestions, **PRIVATE}
    gr.on(
        [app.load, suggest_button.click, style.input, use.input],
        explained(suggest),
        [dialogue, style, use],
        outputs,
        **quiet,
    )
    gr.on([pieces.input, own.submit], explained(adjust), [found, pieces, style, own], [*outputs, own], **quiet)
    compare_button.click(explained(compare), [dialogue, style], comparison, scroll_to_output=True, **PRIVATE)
