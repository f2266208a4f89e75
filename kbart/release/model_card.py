"""The model's card, from its configuration and its measured figures."""

from pathlib import Path
from typing import Any

from ..cards import PAPER, markdown_table, write_card
from ..figures import read_figures
from ..sources import credit
from ..storage import read_json

RATES = {
    "first": "First suggestion usable",
    "one_of_three": "One of three usable",
    "first_complex": "First usable and complex",
    "expert": "Experts' own reflection usable",
}
SETS = {"pair": "PAIR test prompts", "annomi": "AnnoMI test contexts", "fresh": "Model-written statements"}
SOURCES = ("annomi/AnnoMI-simple.csv", "pair/PAIR.tgz", "conceptnet100k/new_omcs100.txt", "atomic/valid.txt")
CARD = """
# K-BART: counseling reflections

A client says something, and this model ({version}) suggests the reflection that a motivational-interviewing counselor
might offer. It is BART with commonsense knowledge written into its input as branches of a sentence tree.

```python
from transformers import AutoModel, AutoProcessor, pipeline

reflect = pipeline("counseling-reflection", model="{name}", trust_remote_code=True)
print(reflect("I had a hard time sticking to my diet."))

model = AutoModel.from_pretrained("{name}", trust_remote_code=True)  # an ordinary trainable model
processor = AutoProcessor.from_pretrained("{name}", trust_remote_code=True)
```

## Intended use and limits

**For training and research, never a therapist.** Do not show its output to clients. It reads English only, and some
suggestions misread the client or invent things. The pipeline gives a `notice` and no suggestion when it finds talk of
suicide, self-harm, overdose, abuse or harm to others. That check misses cases, and `generate` alone has none.

{figures}

## Credits

The backbones are `facebook/bart-base`, `sentence-transformers/all-MiniLM-L6-v2` and
`cross-encoder/nli-deberta-v3-xsmall` (all Apache-2.0), unless a recipe named others.
The embedded models learnt from kbart's model-written corpus and from:

{credits}
- Method: {paper} This is not the authors' model.
{links}
"""
FIGURES = """## Figures

These are model-judged: a language model that wrote none of the data judged the replies blind and shuffled. No answer
counts as a miss, and the brackets are 95% intervals. No person has rated them.

{quality}

On a model-written test set, the safety check finds {safety[recall]:.0%} of the risks and flags
{safety[false_alarms]:.0%} of the harmless turns.

## Unselected examples

The first model-written statements in the judge's shuffled order.

{examples}"""
OWN_MODEL = """## Figures

None are given for this model: `kbart evaluate` measures it. A model can repeat text that it was trained on, so one that
was trained on private transcripts must be treated as private too."""


def rate_text(rate: dict[str, Any] | None) -> str:
    return f"{rate['rate']:.0%} ({100 * rate['interval'][0]:.0f}–{100 * rate['interval'][1]:.0f})" if rate else "–"


def quality_table(groups: dict[str, Any]) -> str:
    rows = (
        [SETS.get(name, name), own["first"]["n"], *(rate_text(own.get(key)) for key in RATES)]
        for name, own in groups.items()
    )
    return markdown_table(["", "Cases", *RATES.values()], rows)


def model_index(quality: dict[str, Any]) -> list[dict[str, Any]]:
    results = [
        {
            "task": {"type": "text-generation", "name": "Counseling reflection"},
            "dataset": {"type": name, "name": SETS[name], "split": "test"},
            "metrics": [
                {"type": key, "name": f"{title} (model-judged)", "value": own[key]["rate"]}
                for key, title in RATES.items()
                if key != "expert"
            ],
        }
        for name, own in quality["by_set"].items()
    ]
    return [{"name": "kbart", "results": results}]


def write_model_card(folder: Path, links: dict[str, str], is_default: bool) -> None:
    metadata: dict[str, Any] = {
        "language": ["en"],
        "library_name": "transformers",
        "tags": ["counseling", "motivational-interviewing", "custom_code"],
    }
    figures = OWN_MODEL
    if is_default:
        quality = read_figures("quality")
        metadata |= {"license": "apache-2.0", "base_model": "facebook/bart-base", "model-index": model_index(quality)}
        figures = FIGURES.format(
            quality=quality_table({**quality["by_set"], "All": quality["all"]}),
            safety=read_figures("safety")["test"],
            examples=markdown_table(
                ["Client", "First suggestion", "Verdict"], (row.values() for row in quality["examples"])
            ),
        )
    if datasets := [repo for part, repo in links.items() if part not in ("model", "space")]:
        metadata["datasets"] = datasets
    body = CARD.format(
        version=read_json(folder / "config.json")["model_version"],
        name=links.get("model", "path/to/this/folder"),
        figures=figures,
        credits=credit(*SOURCES),
        paper=PAPER,
        links=f"\n[Try it in the Space.](https://huggingface.co/spaces/{links['space']})" if "space" in links else "",
    )
    write_card(folder, metadata, body)
