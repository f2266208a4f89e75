"""Turns the package's adapters into ordinary model folders."""

from pathlib import Path
from typing import Any

from .storage import PACKAGE, build_once, cache_folder, fingerprint_files, read_json

WEIGHTS = PACKAGE / "weights"


def merge_adapter(folder: Path) -> Any:
    """The backbone that an adapter names, with the adapter merged in."""
    import transformers
    from peft import PeftModel

    from .hub.modeling_kbart import KBartForConditionalGeneration

    settings, config = read_json(folder / "adapter_config.json"), read_json(folder / "config.json")
    name, revision = settings["base_model_name_or_path"], settings["revision"]
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # a backbone lacks the head, which the adapter is about to supply
    try:
        if config["model_type"] == "kbart":
            backbone = KBartForConditionalGeneration.from_bart(name, revision, **config)
        else:
            model_class = getattr(transformers, config["architectures"][0])
            backbone = model_class.from_pretrained(
                name, revision=revision, config=model_class.config_class(**config), dtype="float32"
            )
    except OSError as error:
        raise OSError(f"Could not load {name}. The first use downloads it from the Hugging Face Hub.") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    return PeftModel.from_pretrained(backbone, str(folder), torch_device="cpu").merge_and_unload().requires_grad_(True)


def backbone_tokenizer(adapter: Path) -> Any:
    from transformers import AutoTokenizer

    settings = read_json(adapter / "adapter_config.json")
    return AutoTokenizer.from_pretrained(settings["base_model_name_or_path"], revision=settings["revision"])


def embedded_part(name: str) -> Path:
    """The model folder of one embedded part, such as "comet" or "causal", merged on first use."""
    adapter = WEIGHTS / name

    def build(draft: Path) -> None:
        merge_adapter(adapter).save_pretrained(draft)
        backbone_tokenizer(adapter).save_pretrained(draft)

    return build_once(cache_folder() / "models" / f"{name}-{fingerprint_files(adapter.glob('*'))}", build)
