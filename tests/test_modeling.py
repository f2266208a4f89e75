import pytest
import torch
from conftest import BRANCHES, REFLECTION, SAID, overfit
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from transformers import BartForConditionalGeneration, GenerationConfig, Seq2SeqTrainer, Seq2SeqTrainingArguments

from kbart.hub.configuration_kbart import VARIANTS, KBartConfig
from kbart.hub.modeling_kbart import KBartForConditionalGeneration, soft_positions, visibility

every_variant = pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)


@pytest.fixture
def batch(processor):
    return processor.collate([processor(SAID, BRANCHES, REFLECTION), processor("No.", [], "You disagree.")])


@every_variant
def test_without_knowledge_it_is_bart(variant, make_model, backbones, processor):
    batch = processor.collate([processor(SAID, [], REFLECTION), processor("No.", [], "Right.")])
    plain = {key: batch[key] for key in ("input_ids", "attention_mask", "labels")}
    expected = BartForConditionalGeneration.from_pretrained(backbones / "bart")(**plain).logits
    torch.testing.assert_close(make_model(**variant)(**batch).logits, expected)


def test_positions_and_visibility_equal_those_written_out():
    #                        <s> lose weight | is hard | needs | now </s>
    branches = torch.tensor([[0, 0, 0, 1, 1, 2, 0, 0]])
    anchors = torch.tensor([[0, 1, 1, 1, 1, 1, 0, 0]])
    expected = ["11100011", "11111111", "11111111", "01111000", "01111000", "01100100", "11100011", "11100011"]
    assert soft_positions(branches).tolist() == [[0, 1, 2, 3, 4, 3, 3, 4]]
    assert ["".join(map(str, row)) for row in visibility(branches, anchors)[0].int().tolist()] == expected


def test_the_four_variants_differ(make_model, batch):
    assert len({round(make_model(**variant)(**batch).loss.item(), 5) for variant in VARIANTS.values()}) == 4


def test_with_both_switches_the_order_of_sibling_branches_does_not_matter(make_model, processor):
    model = make_model(**VARIANTS["+Att&Pos"])
    one, other = (
        model(**processor(SAID, order, REFLECTION, return_tensors="pt")).logits for order in (BRANCHES, BRANCHES[::-1])
    )
    torch.testing.assert_close(one, other, atol=1e-4, rtol=0)


@every_variant
def test_eager_and_sdpa_agree_and_half_precision_is_finite(variant, make_model, batch):
    model = make_model(**variant)
    expected = model(**batch).logits
    model.set_attn_implementation("eager")
    torch.testing.assert_close(model(**batch).logits, expected, atol=1e-4, rtol=0)
    for dtype in (torch.bfloat16, torch.float16):
        for attention in ("eager", "sdpa"):
            model.set_attn_implementation(attention)
            assert model.to(dtype)(**batch).logits.isfinite().all()


def test_flash_attention_is_refused(model_folder):
    with pytest.raises(ValueError, match="Flash ?Attention"):
        KBartForConditionalGeneration.from_pretrained(model_folder, attn_implementation="flash_attention_2")


@pytest.mark.parametrize(
    "decoding",
    [
        {"num_beams": 1},
        {"num_beams": 3, "num_return_sequences": 2},
        {"num_beams": 1, "do_sample": True, "num_return_sequences": 2},
    ],
)
def test_the_tree_reaches_every_kind_of_decoding(decoding, make_model, processor):
    model, inputs = make_model(**VARIANTS["+Att&Pos"]), processor(SAID, BRANCHES, return_tensors="pt")
    flat = {key: inputs[key] for key in ("input_ids", "attention_mask")}
    options = {"max_new_tokens": 3, "output_logits": True, "return_dict_in_generate": True, **decoding}
    assert not torch.allclose(
        model.generate(**inputs, **options).logits[1], model.generate(**flat, **options).logits[1]
    )


@every_variant
def test_a_batch_gives_what_its_rows_give_alone(variant, make_model, processor):
    model, rows = make_model(**variant), [processor(SAID, BRANCHES), processor("No.")]
    together = model.generate(**processor.collate(rows), max_new_tokens=6).tolist()
    assert together == [model.generate(**processor.collate([row]), max_new_tokens=6)[0].tolist() for row in rows]


def test_the_tree_reaches_the_encoder_under_peft_and_the_trainer(make_model, processor, tmp_path):
    model, seen = make_model(), []
    model.get_encoder().register_forward_pre_hook(
        lambda _, args, kwargs: seen.append(int(kwargs["branch_ids"].max())), with_kwargs=True
    )
    model = get_peft_model(model, LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules="all-linear"))
    data = Dataset.from_list([dict(processor(SAID, BRANCHES, REFLECTION))] * 2)
    arguments = Seq2SeqTrainingArguments(
        tmp_path, max_steps=1, predict_with_generate=True, save_strategy="no", use_cpu=True
    )
    trainer = Seq2SeqTrainer(model, arguments, data_collator=processor.collate, train_dataset=data)
    trainer.train()
    trainer.predict(data, max_new_tokens=3)
    assert len(seen) >= 3 and set(seen) == {2}


def test_gradient_checkpointing_gives_the_same_gradients(make_model, batch):
    plain, checkpointed = (make_model(**VARIANTS["+Att&Pos"], dropout=0.0).train() for _ in range(2))
    checkpointed.gradient_checkpointing_enable()
    for model in (plain, checkpointed):
        model(**batch).loss.backward()
    torch.testing.assert_close([p.grad for p in plain.parameters()], [p.grad for p in checkpointed.parameters()])


def test_the_generation_settings_are_ours_and_a_learnt_pair_is_generated_whole(backbones, processor, tmp_path):
    summariser = BartForConditionalGeneration.from_pretrained(backbones / "bart")
    summariser.generation_config = GenerationConfig(min_length=56, max_length=142)
    summariser.save_pretrained(tmp_path / "bart")
    long = "You worry about what smoking does to your lungs, and part of you wants to be around for the children."
    model = overfit(
        KBartForConditionalGeneration.from_bart(tmp_path / "bart"), processor(SAID, BRANCHES, long, return_tensors="pt")
    )
    model.save_pretrained(tmp_path / "saved")
    model = KBartForConditionalGeneration.from_pretrained(tmp_path / "saved")
    ids = model.generate(**processor(SAID, BRANCHES, return_tensors="pt"))[0]
    assert len(ids) > 20 and ids[1] == 0
    assert processor.decode(ids, skip_special_tokens=True) == long


def test_a_newer_format_is_refused():
    with pytest.raises(ValueError, match="newer kbart"):
        KBartConfig(format_version=2)
