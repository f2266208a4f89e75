"""PEFT's LoRA on every linear layer, trained with fewer passes over the activations."""

from functools import partial
from typing import Any

import torch
from accelerate import Accelerator
from peft import LoraConfig, get_peft_model, set_peft_model_state_dict
from peft.tuners import lora
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import linear

from ..storage import read_json
from .recipe import Recipe


class AdaptedProduct(torch.autograd.Function):
    """Adds the adapter inside the matrix products, where PEFT writes, scales and adds a tensor of the output's size."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, down: Tensor, up: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        low = inputs @ down.T
        context.save_for_backward(inputs, low, down, up, weight)
        return linear(inputs, weight, bias).addmm_(low, up.T)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (inputs, low, down, up, weight), (of_outputs,) = context.saved_tensors, gradients
        of_low = of_outputs @ up
        of_inputs = (of_outputs @ weight).addmm_(of_low, down) if context.needs_input_grad[0] else None
        return of_inputs, of_low.T @ inputs, (low.T @ of_outputs).T, None, None


def adapted_forward(layer: Any, inputs: Tensor) -> Tensor:
    device = inputs.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else layer.weight.dtype
    down, up = layer.lora_A.default.weight, layer.lora_B.default.weight * layer.scaling["default"]
    matrices = (matrix.to(dtype) for matrix in (inputs.flatten(0, -2), down, up, layer.weight))
    return AdaptedProduct.apply(*matrices, layer.bias).view(*inputs.shape[:-1], -1)


def add_adapter(model: Any, recipe: Recipe, accelerator: Accelerator) -> Any:
    if recipe.adapter:
        earlier = read_json(recipe.adapter / "adapter_config.json")
        if (earlier["base_model_name_or_path"], earlier["r"]) != (recipe.backbone, recipe.lora_rank):
            raise ValueError(f"{recipe.adapter} has another backbone or `lora_rank` than this recipe.")
    heads = ["classifier"] if hasattr(model, "classifier") else None
    linears = {
        name.rpartition(".")[2] for name, module in model.base_model.named_modules() if isinstance(module, nn.Linear)
    }
    config = LoraConfig(
        r=recipe.lora_rank, lora_alpha=2 * recipe.lora_rank, target_modules=sorted(linears), modules_to_save=heads
    )
    model = get_peft_model(model, config)
    if recipe.adapter:
        set_peft_model_state_dict(model, load_file(recipe.adapter / "adapter_model.safetensors"))
    if accelerator.distributed_type == "FSDP":  # it gathers a layer's weights only when that layer is called
        return model
    for module in model.modules():
        if isinstance(module, lora.Linear):
            module.forward = partial(adapted_forward, module)  # type: ignore[method-assign]
        elif (
            accelerator.mixed_precision == "bf16" and isinstance(module, nn.Linear) and not module.weight.requires_grad
        ):
            # Autocast would convert these again at every step.
            for name, parameter in list(module.named_parameters()):
                setattr(module, name, nn.Parameter(parameter.bfloat16(), requires_grad=False))
    return model
