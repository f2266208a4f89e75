"""From a recipe to a finished folder: `model/`, `adapter/` for LoRA, and `run.json`."""

import ctypes
import platform
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from filelock import FileLock, Timeout
from peft import LoraConfig, PeftModel, get_peft_model, set_peft_model_state_dict
from peft.helpers import disable_input_dtype_casting
from safetensors.torch import load_file

from ..checkpoints import default_model, merge_adapter
from ..hub.hardware import has_fast_bf16
from ..storage import read_json, staged, write_json
from .loop import Loop
from .recipe import Recipe, task_module
from .task import Task

FORMAT_VERSION = 1
M_MXFAST, M_TRIM_THRESHOLD, M_MMAP_MAX = 1, -1, -4


def keep_freed_memory() -> None:
    """Stop glibc from handing each step's tensors back to the kernel, which then has to zero them again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
        libc.mallopt(M_MXFAST, 0)  # or the slivers that aligning leaves never rejoin the heap


def chosen_precision(recipe: Recipe) -> str:
    if recipe.precision != "auto":
        return recipe.precision
    return "bf16" if has_fast_bf16(torch.device("cuda" if torch.cuda.is_available() else "cpu")) else "fp32"


def make_accelerator(recipe: Recipe) -> Accelerator:
    precision = chosen_precision(recipe)
    accelerator = Accelerator(
        cpu=not torch.accelerator.is_available(),  # without it, several CPU processes would each train alone
        mixed_precision="no" if precision == "fp32" else precision,
        log_with=recipe.trackers or None,
        project_dir=recipe.out,
    )
    accelerator.init_trackers("kbart", {key: str(value) for key, value in recipe.model_dump().items()})
    return accelerator


def choose_trainable(model: Any, recipe: Recipe, accelerator: Accelerator) -> Any:
    if accelerator.device.type == "cpu":
        model.set_attn_implementation("eager")  # on short inputs, the fused kernel's backward pass is the slower
    if recipe.gradient_checkpointing:
        model.gradient_checkpointing_enable({"use_reentrant": False})
    if not recipe.lora_rank and not recipe.adapter:
        model.get_input_embeddings().requires_grad_(not recipe.freeze_embeddings)
        return model
    if recipe.adapter:
        earlier = read_json(recipe.adapter / "adapter_config.json")
        if (earlier["base_model_name_or_path"], earlier["r"]) != (recipe.backbone, recipe.lora_rank):
            raise ValueError(f"{recipe.adapter} has another backbone or `lora_rank` than this recipe.")
    heads = ["classifier"] if hasattr(model, "classifier") else None
    linears = {
        name.rpartition(".")[2]
        for name, module in model.base_model.named_modules()
        if isinstance(module, torch.nn.Linear)
    }
    lora = LoraConfig(
        r=recipe.lora_rank, lora_alpha=2 * recipe.lora_rank, target_modules=sorted(linears), modules_to_save=heads
    )
    model = get_peft_model(model, lora)
    if recipe.adapter:
        set_peft_model_state_dict(model, load_file(recipe.adapter / "adapter_model.safetensors"))
    if accelerator.mixed_precision == "bf16" and accelerator.distributed_type != "FSDP":
        # Autocast would convert these again at every step.
        for module in model.modules():
            if isinstance(module, torch.nn.Linear) and not module.weight.requires_grad:
                for name, parameter in list(module.named_parameters()):
                    setattr(module, name, torch.nn.Parameter(parameter.bfloat16(), requires_grad=False))
    return model


def export(task: Task, model: Any, recipe: Recipe) -> None:
    if isinstance(model, PeftModel):
        with staged(recipe.out / "adapter") as draft:
            settings = model.peft_config["default"]
            settings.base_model_name_or_path, settings.revision = recipe.backbone, recipe.revision
            halves = {name: tensor.half() for name, tensor in model.state_dict().items()}
            model.save_pretrained(str(draft), state_dict=halves, save_embedding_layers=False)
            (draft / "README.md").unlink(missing_ok=True)
            base = model.get_base_model()
            base.config.architectures = [type(base).__name__]
            (draft / "config.json").write_text(base.config.to_json_string())
        # Merged from the stored adapter, so that what is measured is what ships.
        model = merge_adapter(recipe.out / "adapter")
    with staged(recipe.out / "model") as draft:
        task.save(model, draft)


def train(recipe: Recipe) -> Path:
    """Run a recipe, or resume it, and return the folder of the model."""
    state = recipe.out / "state.safetensors"
    if not state.exists() and any((recipe.out / name).exists() for name in ("model", "adapter")):
        raise ValueError(f"{recipe.out} already holds a model. Choose another `out`.")
    keep_freed_memory()
    accelerator = make_accelerator(recipe)
    recipe.out.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(recipe.out / ".lock", timeout=0) if accelerator.is_main_process else nullcontext():
            return train_alone(recipe, accelerator)
    except Timeout as error:
        raise ValueError(f"Another run is training in {recipe.out}.") from error


def train_alone(recipe: Recipe, accelerator: Accelerator) -> Path:
    set_seed(recipe.seed)
    if recipe.backbone == "default":
        recipe = recipe.model_copy(update={"backbone": str(default_model())})
    task: Task = task_module(recipe.task).build(recipe)
    task.train, task.validation = task.train[: recipe.limit], task.validation[: recipe.limit]
    if not task.train or not task.validation:
        raise ValueError("There must be at least one example for training and one for validation.")
    set_seed(recipe.seed)  # so that it makes no difference whether `build` found its cache
    task.model = choose_trainable(task.model, recipe, accelerator)
    loop = Loop(task, recipe, accelerator)
    with disable_input_dtype_casting(task.model, active=accelerator.mixed_precision != "no"):
        loop.run()
    weights = accelerator.get_state_dict(loop.objective) if accelerator.distributed_type == "FSDP" else None
    accelerator.end_training()
    if accelerator.is_main_process:
        if weights:
            task.model = choose_trainable(task_module(recipe.task).build(recipe).model, recipe, accelerator)
            task.model.load_state_dict({name.removeprefix("model."): value for name, value in weights.items()})
        export(task, task.model, recipe)
        progress = loop.state.progress
        report = {
            "format_version": FORMAT_VERSION,
            "recipe": recipe.model_dump(mode="json", exclude={"out"}),
            "examples": {"train": len(task.train), "validation": len(task.validation)},
            "processes": accelerator.num_processes,
            "training_seconds": round(progress.seconds, 2),
            "validation": progress.validation,
            "figures": task.measure(recipe.out / "model"),
        }
        write_json(recipe.out / "run.json", report)
    return recipe.out / "model"
