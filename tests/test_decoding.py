import pytest
import torch
from conftest import BRANCHES, SAID

from kbart.dialogue.corpora import read_written
from kbart.hub import precision
from kbart.hub.decoding import BeamSearch


@pytest.fixture
def rows(processor):
    return [processor(SAID, BRANCHES), processor("No."), processor("My diet is hard", ["Food is good."])]


def test_one_beam_is_greedy_generate(make_model, processor, rows):
    model, inputs = make_model(soft_positions=True), processor.collate(rows)
    found = BeamSearch(model, exact=True).search(inputs, [0], beams=1, max_tokens=12)
    assert [search[0][0].ids for search in found] == model.generate(**inputs, num_beams=1, max_new_tokens=13)[
        :, 2:
    ].tolist()


def test_every_beam_has_the_probability_that_the_plain_model_gives_it(reflect, processor, rows):
    model, openers = reflect.model, [0, 4]
    found = BeamSearch(model, exact=True).search(processor.collate(rows), openers, beams=3, max_tokens=12)
    for row, groups in zip(rows, found, strict=True):
        for opener, hypotheses in zip(openers, groups, strict=True):
            assert len({tuple(one.ids) for one in hypotheses}) == 3
            assert hypotheses == sorted(hypotheses, key=lambda one: -one.log_probability)
            for ids, log_probability, finished in hypotheses:
                target = [opener, *ids, *[2] * finished]
                loss = model(
                    **processor.collate([row]),
                    decoder_input_ids=torch.tensor([[2, *target[:-1]]]),
                    labels=torch.tensor([[-100, *target[1:]]]),
                ).loss
                assert log_probability == pytest.approx(-loss.item(), abs=1e-4)


def test_an_input_that_finishes_early_does_not_disturb_the_rest(make_model, processor):
    model = make_model()
    model.final_logits_bias[0, 2] = 4.5  # so that a random model ends now and then
    rows = [processor(row["dialogue"]) for row in read_written()[:12]]
    engine = BeamSearch(model, exact=True)
    together = [search[0] for search in engine.search(processor.collate(rows), [0], 2, 20)]
    assert len({max(len(one.ids) for one in beams) for beams in together}) > 2
    for row, beams in zip(rows, together, strict=True):
        assert [one.ids for one in beams] == [
            one.ids for one in engine.search(processor.collate([row]), [0], 2, 20)[0][0]
        ]


@pytest.mark.parametrize("int8", [True, False])
def test_the_fast_path_follows_the_plain_one_whatever_is_in_the_batch(int8, reflect, processor, rows, monkeypatch):
    if int8 and not precision.has_fast_int8(torch.device("cpu")):
        pytest.skip("this CPU has no fast int8")
    monkeypatch.setattr(precision, "has_fast_int8", lambda device: int8)
    before = {name: tensor.clone() for name, tensor in reflect.model.state_dict().items()}
    fast = BeamSearch(reflect.model)
    monkeypatch.setattr(precision, "has_packed_products", lambda device: False)
    plain = BeamSearch(reflect.model, exact=True)
    for row, together in zip(rows, fast.search(processor.collate(rows), [0], 2, 12), strict=True):
        for engine in (fast, plain):
            alone = engine.search(processor.collate([row]), [0], 2, 12)[0][0][0]
            assert alone.ids == together[0][0].ids
            assert alone.log_probability == pytest.approx(together[0][0].log_probability, abs=0.02)
    torch.testing.assert_close(reflect.model.state_dict(), before, atol=0, rtol=0)


@pytest.mark.skipif(not precision.has_fast_int8(torch.device("cpu")), reason="this CPU has no fast int8")
def test_the_largest_int8_products_are_not_clipped():
    weight, inputs = torch.ones(64, 64), torch.ones(4, 64)
    torch.testing.assert_close(precision.Int8Linear(weight, None)(inputs), inputs @ weight.T, rtol=0.02, atol=0)
