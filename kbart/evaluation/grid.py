"""The paper's experiments: the runs, the tables that share them, and the figures that the paper reports."""

from typing import Any

from ..hub.relations import PAPER_CATEGORIES

DOMAIN, COMMONSENSE = "counseling-kb", "conceptnet-surface"


def retrieving(method: str, *bases: str, **more: Any) -> dict[str, Any]:
    return {"knowledge": {"retrieved": 1}, "retrieval": method, "kb": list(bases), **more}


def generating(variant: str, **more: Any) -> dict[str, Any]:
    return {"knowledge": {"generated": 1}, "variant": variant, **more}


RUNS: dict[str, dict[str, Any]] = {
    "baseline": {"knowledge": {"none": 1}},
    "+Att": generating("+Att"),
    "control": generating("+Att", control=True),
    **{variant: generating(variant) for variant in ("inplace", "+Pos", "+Att&Pos")},
    "each": retrieving("each", DOMAIN),
    "average": retrieving("average", DOMAIN),
    "each+Att": {**retrieving("each", DOMAIN), "knowledge": {"both": 1}, "variant": "+Att"},
    "oracle-domain": retrieving("diff", DOMAIN),
    "oracle-commonsense": retrieving("diff", COMMONSENSE),
    "oracle-both": retrieving("diff", DOMAIN, COMMONSENSE),
    **{f"oracle-without-{name}": retrieving("diff", COMMONSENSE, leave_out=[name]) for name in PAPER_CATEGORIES},
}
TABLES = {
    "Table 2: retrieval methods": ["each", "average", "oracle-domain"],
    "Table 3: generated knowledge": ["inplace", "+Att", "+Pos", "+Att&Pos"],
    "Table 4: knowledge sources": ["oracle-domain", "oracle-commonsense", "oracle-both"],
    "Table 5: ConceptNet's categories": [
        "oracle-commonsense",
        *(f"oracle-without-{name}" for name in PAPER_CATEGORIES),
    ],
    "Beyond the paper": ["+Att", "control", "each+Att"],
}
# The pairs of rows that the paper's claims compare, and those that show whether the knowledge itself matters.
CONTRASTS = [
    *((name, "baseline") for name in ("each", "average", "oracle-domain", "inplace", "+Att")),
    ("+Att", "control"),
    *((name, "inplace") for name in ("+Att", "+Pos", "+Att&Pos")),
    ("each+Att", "each"),
    ("oracle-commonsense", "oracle-domain"),
    ("oracle-both", "oracle-commonsense"),
    *((f"oracle-without-{name}", "oracle-commonsense") for name in PAPER_CATEGORIES),
]

PAPER_METRICS = ("bleu1", "bleu2", "rouge1", "rouge2", "meteor", "bertscore", "dist1", "dist2")
PAPER_FIGURES = {
    "baseline": (11.67, 1.38, 18.94, 3.04, 8.90, 85.39, 0.21, 1.90),
    "each": (10.68, 1.16, 20.33, 2.99, 9.13, 85.36, 0.19, 1.73),
    "average": (11.60, 1.43, 18.69, 3.28, 8.30, 85.44, 0.22, 1.89),
    "inplace": (15.40, 3.31, 19.83, 5.25, 9.89, 86.41, 0.30, 2.43),
    "+Att": (15.28, 3.30, 20.45, 5.50, 10.37, 86.50, 0.30, 2.41),
    "+Pos": (14.79, 2.73, 18.83, 3.72, 9.25, 86.31, 0.30, 2.29),
    "+Att&Pos": (14.24, 2.54, 19.28, 4.01, 9.52, 86.19, 0.29, 2.32),
    "oracle-domain": (13.63, 1.80, 24.23, 5.24, 11.41, 85.99, 0.21, 2.01),
    "oracle-commonsense": (15.63, 2.81, 29.19, 7.97, 14.28, 86.46, 0.21, 1.79),
    "oracle-both": (16.68, 3.03, 28.67, 7.90, 14.78, 86.66, 0.20, 1.87),
    "oracle-without-Attribution": (16.19, 2.88, 28.90, 7.76, 14.45, 86.50, 0.21, 1.92),
    "oracle-without-Causal": (15.02, 2.56, 28.60, 7.31, 13.91, 86.43, 0.19, 1.80),
    "oracle-without-Comparison": (15.66, 2.71, 28.34, 7.23, 13.96, 86.47, 0.23, 1.99),
    "oracle-without-Conditional": (16.21, 2.94, 28.50, 7.58, 14.06, 86.52, 0.21, 1.93),
    "oracle-without-Dbpedia": (15.46, 2.63, 27.89, 7.23, 13.60, 86.45, 0.19, 1.67),
    "oracle-without-Intentional": (15.50, 2.50, 26.69, 6.17, 13.00, 86.47, 0.20, 1.84),
    "oracle-without-Spatial": (15.48, 2.64, 28.79, 6.92, 13.99, 86.46, 0.18, 1.67),
    "oracle-without-Temporal": (15.80, 2.63, 29.14, 7.33, 14.56, 86.43, 0.19, 1.71),
}
PAPER_COUNTS = dict(zip(PAPER_CATEGORIES, (320495, 21487, 981216, 256047, 61367, 27844, 6219, 12295), strict=True))
