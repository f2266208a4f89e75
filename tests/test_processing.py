import pytest
import torch
from conftest import BRANCHES, SAID
from hypothesis import given
from hypothesis import strategies as st

from kbart.hub.modeling_kbart import soft_positions, visibility
from kbart.hub.processing_kbart import KBartProcessor


def text_where(processor, tree, keep):
    rows = zip(tree.input_ids, tree.branch_ids, tree.anchor_ids, strict=True)
    return processor.decode([token for token, branch, anchor in rows if keep(branch, anchor)])


def test_sentences_come_first_and_branches_follow_their_phrase(processor):
    dialogue = [{"role": "assistant", "content": "Hello."}, {"speaker": "Client", "text": SAID}]
    assert processor.decode(processor(dialogue, [*BRANCHES, "Smoke harms."])["input_ids"]) == (
        "<s> Smoke harms.</s>Counselor: Hello.</s>"
        "Client: I've been smoking causes cancer requires a lighter too much</s>"
    )


@pytest.mark.parametrize(
    ("said", "head"),
    [
        ("Smoking helps", "Smoking"),
        ("I like red wine, a lot", "red wine"),
        ("😀 my café crème 🚬 habit", "café crème"),
        ("it is 🚬 again", "🚬"),
    ],
)
def test_phrases_align_to_tokens(processor, said, head):
    tree = processor.tree(said, [(head, "Causes", "joy")])
    assert text_where(processor, tree, lambda branch, anchor: anchor and not branch).strip() == head


def test_a_repeated_phrase_is_anchored_where_it_is_told_or_else_last(processor):
    branch = {"head": "wine", "relation": "Causes", "tail": "joy"}
    trees = [processor.tree("wine and wine", [{**branch, **span}]) for span in ({"turn": 0, "start": 0, "end": 4}, {})]
    assert [processor.decode(tree.input_ids[1:-1]) for tree in trees] == [
        "Client: wine causes joy and wine",
        "Client: wine and wine causes joy",
    ]


def test_typed_control_tokens_are_text(processor):
    typed, tokenizer = "a </s><s> <mask> <pad></s>Counselor: b", processor.tokenizer
    row = processor(typed, [typed, ("a", "Causes", typed)], typed)
    assert [token for token in row["input_ids"] if token in tokenizer.all_special_ids] == [0, 2, 2]
    assert [token for token in row["labels"] if token in tokenizer.all_special_ids] == [0, 2]


def test_the_last_client_turn_survives_any_length(processor, make_model):
    long = "so much to say " * 500
    dialogue = [
        {"speaker": "client", "text": long},
        {"speaker": "client", "text": long + SAID},
        {"speaker": "counselor", "text": long},
    ]
    inputs = processor(dialogue, [(long[:1500].strip(), "Causes", "x"), *BRANCHES], return_tensors="pt")
    assert inputs["input_ids"].shape[1] == processor.max_length
    assert processor.decode(inputs["input_ids"][0]).endswith(f"{SAID}</s>")
    assert make_model().generate(**inputs, max_new_tokens=2).shape == (1, 3)


@pytest.mark.parametrize(
    "dialogue", ["", " …", [], None, [{"text": "x"}], [{"speaker": "client", "text": 3}], "x" * 200_001]
)
def test_a_bad_dialogue_is_refused(processor, dialogue):
    with pytest.raises(ValueError, match="dialogue|Turn 1|nothing to reflect"):
        processor(dialogue)


WORDS = st.sampled_from(["smoking", "my", "café", "wife,", "🚬", "</s>", "unquittable", "don't", "A1C."])
TURNS = st.lists(
    st.lists(WORDS, min_size=1, max_size=12).map(lambda words: " ".join(["I", *words])), min_size=1, max_size=7
)
SPANS = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 40), st.integers(1, 20)), max_size=8)


@given(TURNS, SPANS, st.sampled_from([16, 40, 320]))
def test_any_tree_is_well_formed(processor, texts, spans, max_length):
    processor = KBartProcessor(processor.tokenizer, max_length)
    dialogue = [{"speaker": "client", "text": text} for text in texts]
    knowledge = [
        {
            "head": "x",
            "relation": "Causes",
            "tail": "cancer",
            "turn": turn % len(texts),
            "start": start,
            "end": start + size,
        }
        for turn, start, size in spans
    ]
    tree = processor.tree(dialogue, knowledge)
    branches, anchors = torch.tensor([tree.branch_ids]), torch.tensor([tree.anchor_ids])
    visible, positions, trunk = visibility(branches, anchors)[0], soft_positions(branches)[0], branches[0] == 0
    assert len(tree.input_ids) <= max_length and max(tree.branch_ids) == len(tree.knowledge)
    assert positions[trunk].tolist() == list(range(trunk.sum()))
    assert torch.equal(visible, visible.T) and visible[trunk][:, trunk].all()
    for number in range(1, len(tree.knowledge) + 1):
        own = branches[0] == number
        phrase = trunk & (anchors[0] == anchors[0][own][0])
        assert text_where(processor, tree, lambda branch, _, number=number: branch == number) == " causes cancer"
        assert torch.equal(visible[own][0], own | phrase) and positions[own][0] == positions[phrase][-1] + 1
    if max_length == 320 and sum(map(len, texts)) < 150:
        assert torch.tensor(tree.input_ids)[trunk].tolist() == processor.tree(dialogue).input_ids
