"""Inference in the fastest precision that the device has. The model that is passed in is never changed."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from .hardware import has_fast_int8

TINY = 1e-12


def quantize_rows(matrix: Tensor) -> tuple[Tensor, Tensor]:
    scales = matrix.abs().amax(dim=1, keepdim=True).div_(127).add_(TINY)
    return matrix.div(scales).round_().to(torch.int8), scales


class Int8Linear(nn.Module):
    """A scale for each output and one for each token, so that no row of a batch affects another."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        # In blocks that stay in the CPU's cache.
        codes, scales = zip(*(quantize_rows(block.float()) for block in weight.detach().split(256)), strict=True)
        self.codes, self.scales = torch.cat(codes).t(), torch.cat(scales).t()
        self.bias = torch.zeros(len(weight)) if bias is None else bias.detach().float()

    def forward(self, inputs: Tensor) -> Tensor:
        codes, scales = quantize_rows(inputs.reshape(-1, inputs.shape[-1]))
        products = torch._int_mm(codes, self.codes).float().mul_(scales)
        return torch.addcmul(self.bias, products, self.scales, out=products).view(*inputs.shape[:-1], -1)


def uses_int8(model: nn.Module, exact: bool) -> bool:
    parameter = next(model.parameters())
    return not exact and parameter.dtype == torch.float32 and has_fast_int8(parameter.device)


def joined_linear(layers: list[Any], int8: bool) -> nn.Module:
    """One matrix product for several layers that read the same input."""
    if len(layers) == 1:
        return Int8Linear(layers[0].weight, layers[0].bias) if int8 else layers[0]
    weight, bias = (torch.cat([getattr(layer, name).detach() for layer in layers]) for name in ("weight", "bias"))
    if int8:
        return Int8Linear(weight, bias)
    joined = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    joined.weight, joined.bias = nn.Parameter(weight), nn.Parameter(bias)
    return joined


def for_inference(model: Any, exact: bool = False) -> Any:
    """A copy that shares the model's tensors, with int8 linear layers where the CPU has fast ones."""
    replacements: dict[int, Any] = {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())}
    if uses_int8(model, exact):
        for module in model.modules():
            if isinstance(module, nn.Linear):
                replacements[id(module)] = Int8Linear(module.weight, module.bias)
    return copy.deepcopy(model, replacements).eval()
