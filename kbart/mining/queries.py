"""Stage 2: the eleven query templates of the paper's Table 1."""

from typing import NamedTuple


class Query(NamedTuple):
    text: str
    entity: str
    entity_type: str
    relation: str
    cue: str  # a pattern for wording that answers this query rather than another about the same entity


TEMPLATES = {
    "condition": [
        ("What causes {}", "(?, Cause, X)", r"caused by|causes? of|due to|results? from|(cause|lead to)s? .*{}"),
        ("How to prevent {}", "(?, Cause not, X)", r"prevent|avoid|protect|(lower|reduce)\w* .*risk"),
        ("Risk factors of {}", "(?, Cause, X)", r"(risk|chance).*{}|more likely"),
        ("Symptoms of {}", "(X, Effect, ?)", r"symptom|signs|{}.*(cause|lead|damage|harm|result|raise|increase)"),
        ("Treatment for {}", "(X, Want, ?)", r"treat|therapy|surgery"),
        ("Medication for {}", "(X, Want, ?)", r"medicines? (for|to|can help)|medication"),
    ],
    "medication": [
        ("Side effect of {}", "(X, Cause, ?)", r"side effect|cause|lead to|risk"),
        ("Medical use of {}", "(?, Want, X)", r"treat|used|help|prevent"),
    ],
    "test": [("What is {} for", "(?, Want, X)", r"")],
    "treatment": [
        ("Reasons for {}", "(?, Want, X)", r"treat|help|prevent|lower|reduce|improve|need"),
        ("Side effect of {}", "(X, Cause, ?)", r"side effect|cause|lead to"),
    ],
}


def make_queries(entities: dict[str, str]) -> list[Query]:
    return [
        Query(template.format(entity), entity, kind, relation.replace("X", entity), cue)
        for entity, kind in entities.items()
        for template, relation, cue in TEMPLATES[kind]
    ]
