"""The Knowledge tab."""

import gradio as gr

from ..rendering import render
from .service import PRIVATE, Service, explained

RESULTS = 10
HOW_TO_GET_ONE = """No knowledge base is loaded. The other tabs work without one. To build and use them:

```
kbart build counseling-kb --out kb/counseling
kbart build conceptnet-surface --conceptnet small --out kb/conceptnet
kbart demo --kb kb/counseling --kb kb/conceptnet
```

In a Space, set the variable `KBART_KB` to your dataset repos, separated by commas."""


def add_tab(app: gr.Blocks, service: Service) -> None:
    retriever = service.pipeline.retriever
    if not retriever:
        gr.Markdown(HOW_TO_GET_ONE)
        return
    relations = sorted({relation for base in retriever.bases for relation in base.relations()})
    with gr.Row():
        text = gr.Textbox("smoking and my lungs", label="Search for", scale=3)
        entity = gr.Textbox(label="Entity", placeholder="any")
        relation = gr.Dropdown([("any", ""), *relations], value="", label="Relation")
    button = gr.Button("Search", variant="primary")
    results = gr.HTML(elem_id="found")
    gr.Markdown(
        "The sentences were collected by machine, and no clinician has checked them. They are not medical advice."
    )

    def show(text: str, entity: str, relation: str) -> str:
        return render("sentences", rows=service.search(text, RESULTS, entity, relation), empty="No sentence matches.")

    gr.on(
        [button.click, text.submit, entity.submit, relation.input],
        explained(show),
        [text, entity, relation],
        results,
        **PRIVATE,
    )
