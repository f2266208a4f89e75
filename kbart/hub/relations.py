"""The one table of relations, for surface texts, COMET and the ablations."""

from typing import NamedTuple


class Relation(NamedTuple):
    name: str
    category: str
    phrase: str


_PHRASES_BY_CATEGORY = {
    # Table 6 of the paper.
    "Attribution": {
        "CapableOf": "is capable of",
        "PartOf": "is a part of",
        "NotCapableOf": "is not capable of",
        "HasA": "has a",
        "HasProperty": "is",
        "NotHasProperty": "is not",
        "HasSubevent": "includes",
        "IsA": "is a",
        "MannerOf": "is a manner of",
        "InstanceOf": "is an instance of",
        "MadeOf": "is made of",
        "SymbolOf": "is a symbol of",
    },
    "Causal": {"Causes": "causes", "CausesDesire": "makes someone want to"},
    "Comparison": {
        "Antonym": "is an antonym of",
        "DistinctFrom": "is distinct from",
        "SimilarTo": "is similar to",
        "Synonym": "is a synonym of",
        "DefinedAs": "is defined as",
        "DerivedFrom": "is derived from",
        "FormOf": "is a form of",
    },
    "Conditional": {"HasPrerequisite": "requires", "Entails": "entails", "HasContext": "has a context of"},
    "Intentional": {
        "Desires": "desires",
        "NotDesires": "does not want",
        "MotivatedByGoal": "is motivated by",
        "UsedFor": "is used for",
        "ReceivesAction": "can be",
    },
    "Spatial": {"AtLocation": "is usually located at", "LocatedNear": "is usually located near"},
    "Temporal": {"HasFirstSubevent": "begins with", "HasLastSubevent": "concludes with"},
    # Counted in the paper's Table 7, which gives no phrases.
    "Dbpedia": {
        "dbpedia/capital": "has the capital",
        "dbpedia/field": "works in the field of",
        "dbpedia/genre": "has the genre",
        "dbpedia/genus": "belongs to the genus",
        "dbpedia/influencedBy": "was influenced by",
        "dbpedia/knownFor": "is known for",
        "dbpedia/language": "uses the language",
        "dbpedia/leader": "is led by",
        "dbpedia/occupation": "works as",
        "dbpedia/product": "makes the product",
    },
    "Other": {
        "RelatedTo": "is related to",
        "EtymologicallyRelatedTo": "shares an origin with",
        "EtymologicallyDerivedFrom": "has its origin in",
        "CreatedBy": "is created by",
        "ObstructedBy": "is obstructed by",
        "NotIsA": "is not a",
        "NotHasA": "does not have a",
        "NotMadeOf": "is not made of",
        "NotUsedFor": "is not used for",
        "InheritsFrom": "inherits from",
        "DesireOf": "is a desire of",
        "LocationOfAction": "is a place to",
        "HasPainIntensity": "has pain that is",
        "HasPainCharacter": "has pain that feels",
    },
    # From ATOMIC.
    "Social": {"xReact": "makes one feel", "xWant": "leaves one wanting to", "xIntent": "is done in order to"},
}

RELATIONS = {
    name: Relation(name, category, phrase)
    for category, phrases in _PHRASES_BY_CATEGORY.items()
    for name, phrase in phrases.items()
}
PAPER_CATEGORIES = tuple(category for category in _PHRASES_BY_CATEGORY if category not in ("Other", "Social"))
