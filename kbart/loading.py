"""`kbart.load()`: the Hub pipeline, run from the installed package."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .hub.pipeline_kbart import ReflectionPipeline

Name = str | os.PathLike[str]


def model_source(model: Name) -> str:
    """The folder of a training run stands for the model in it."""
    source = os.path.expanduser(model)
    return os.path.join(source, "model") if (Path(source) / "run.json").exists() else source


def load_model(model: Name | None = None) -> tuple[Any, Any]:
    """K-BART and its processor from a folder or a Hub repo, or the embedded default. No code in the folder is run."""
    from .checkpoints import default_model
    from .hub.configuration_kbart import KBartConfig
    from .hub.modeling_kbart import KBartForConditionalGeneration
    from .hub.processing_kbart import KBartProcessor

    source = model_source(model or default_model())
    try:
        kind = KBartConfig.get_config_dict(source)[0].get("model_type")
    except OSError as error:
        raise OSError(f"{source} is neither a model folder nor a model that can be reached on the Hub.") from error
    if kind != "kbart":
        raise ValueError(f"{source} is not a K-BART model.")
    network = KBartForConditionalGeneration.from_pretrained(source, use_safetensors=True)
    return network, KBartProcessor.from_pretrained(source)


def load(
    model: Name | None = None,
    kb: Name | Sequence[Name] | None = None,
    retrieval: dict[str, Any] | None = None,
    **options: Any,
) -> "ReflectionPipeline":
    """Return the `counseling-reflection` pipeline.

    Args:
        model: A model folder or a Hub repo. By default, the embedded model.
        kb: One or more knowledge bases to retrieve from: folders, Hub datasets, or files of sentences.
        retrieval: Settings for that: `method`, `count`, `leave_out` and `encoder`.
        options: The pipeline's own, such as `device`, `comet`, `resources` and `exact`.
    """
    from .checkpoints import embedded_part
    from .hub.parts import PARTS
    from .hub.pipeline_kbart import TASK, ReflectionPipeline

    network, processor = load_model(model)
    if kb:
        from .knowledge.retrieval import Retriever

        trained = network.config.trained_retrieval
        defaults = {"method": trained.replace("diff", "average"), "exact": options.get("exact", False)}
        options["retriever"] = Retriever(kb, **{**defaults, **(retrieval or {})})
    if not getattr(network.config, "custom_pipelines", None):  # a model that was saved alone
        options.setdefault("parts", {name: embedded_part(name) for name in PARTS})
    return ReflectionPipeline(network, processor, task=TASK, **options)
