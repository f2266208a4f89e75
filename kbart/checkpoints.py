"""Turns the package's adapters into ordinary model folders."""

import os
import shutil
import sys
from collections.abc import Mapping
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
                name,
                revision=revision,
                config=model_class.config_class(**config),
                dtype="float32",
                ignore_mismatched_sizes=True,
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


def load_encoder(name: str, source: str | None = None) -> Any:
    """An embedded tagger or classifier, or the one at `source` in its place."""
    from .hub.encoders import Encoder
    from .hub.parts import load_part

    return Encoder(*load_part(name, source or embedded_part(name)))


def write_model_folder(
    model: Any, processor: Any, folder: Path, parts: Mapping[Any, Any] | None = None, copy: Any = shutil.copyfile
) -> None:
    """Write K-BART with all that its pipeline needs. Parts that are not given are the embedded ones."""
    from .hub.parts import PARTS, load_part
    from .hub.pipeline_kbart import ReflectionPipeline

    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    for name in PARTS:
        if parts and name in parts:
            for piece in load_part(name, parts[name]):
                piece.save_pretrained(folder / name)
        else:
            shutil.copytree(embedded_part(name), folder / name, copy_function=copy)
    ReflectionPipeline.declare(folder)


def default_model() -> Path:
    """The embedded default as an ordinary model folder."""

    def build(draft: Path) -> None:
        from .hub.parts import PARTS
        from .hub.processing_kbart import KBartProcessor

        print("Setting up the default model. This happens once, and downloads about 1 GB.", file=sys.stderr)
        adapter = WEIGHTS / "reflections"
        model = merge_adapter(adapter)  # first, as it explains a failed download
        # The parts shape a result too.
        weights = [WEIGHTS / name / "adapter_model.safetensors" for name in ("reflections", *PARTS)]
        model.config.model_version = f"kbart-{fingerprint_files(weights)[:8]}"
        write_model_folder(model, KBartProcessor(backbone_tokenizer(adapter)), draft, copy=link_or_copy)

    contents = fingerprint_files([*WEIGHTS.glob("*/*"), *(PACKAGE / "hub").glob("*.py")])
    return build_once(cache_folder() / "models" / f"default-{contents}", build)


def link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # not every file system has hard links
        shutil.copyfile(source, target)
