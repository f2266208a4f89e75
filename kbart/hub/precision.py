"""Inference in the fastest precision that the device has. The model that is passed in is never changed."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from .hardware import has_fast_int8, has_packed_products

TINY = 1e-12
LARGEST_CODE, ZERO_CODE = 127, 128
USUAL_ROWS = 8


def quantize_weights(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Without VNNI, a CPU adds two neighbours' products in 16 bits. So their sum must fit a code, or it is clipped."""
    sums = matrix[:, :-1:2] + matrix[:, 1::2]
    peaks = torch.maximum(matrix.abs().amax(dim=1, keepdim=True), sums.abs_().amax(dim=1, keepdim=True))
    scales = peaks.div_(LARGEST_CODE).add_(TINY)
    return matrix.div(scales).round_().to(torch.int8), scales


class Int8Linear(nn.Module):
    """A scale for each output and one for each token, so that no row of a batch affects another.

    oneDNN's operator reads weights that were laid out for it once, which `torch._int_mm` does at every call.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        # In blocks that stay in the CPU's cache.
        codes, scales = zip(*(quantize_weights(block.float()) for block in weight.detach().split(1024)), strict=True)
        packed = torch.ops.onednn.qlinear_prepack(torch.cat(codes), None)
        self.weights = packed, torch.cat(scales).flatten(), torch.zeros(len(weight), dtype=torch.int32)
        self.bias = torch.zeros(len(weight)) if bias is None else bias.detach().float()
        self.offsets = torch.full((weight.shape[1],), ZERO_CODE + 0.5)  # the half makes the cast round

    def forward(self, inputs: Tensor) -> Tensor:
        scratch = inputs.abs()
        peaks = scratch.amax(dim=-1, keepdim=True)  # a row of zeros gets any codes, and its peak cancels them
        # Unsigned, because signed inputs get a kernel that is a thousand times slower.
        codes = torch.addcdiv(self.offsets, inputs, peaks, value=LARGEST_CODE, out=scratch).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise.default(
            codes, 1 / LARGEST_CODE, ZERO_CODE, *self.weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self.bias, products, peaks, out=products)


class PackedLinear(nn.Module):
    """Full precision, with weights laid out once. On a beam's few rows it is twice as fast as `nn.Linear`."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), USUAL_ROWS)
        self.bias = None if bias is None else bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.default(inputs, self.packed, self.bias, "none", [], "")


type FastLinear = type[Int8Linear | PackedLinear] | None


def fast_linear(model: nn.Module, exact: bool) -> FastLinear:
    parameter = next(model.parameters())
    if parameter.dtype != torch.float32:
        return None
    if not exact and has_fast_int8(parameter.device):
        return Int8Linear
    return PackedLinear if has_packed_products(parameter.device) else None


def joined_linear(layers: list[Any], fast: FastLinear) -> nn.Module:
    """One matrix product for several layers that read the same input."""
    if len(layers) == 1:
        return fast(layers[0].weight, layers[0].bias) if fast else layers[0]
    weight, bias = (torch.cat([getattr(layer, name).detach() for layer in layers]) for name in ("weight", "bias"))
    if fast:
        return fast(weight, bias)
    joined = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    joined.weight, joined.bias = nn.Parameter(weight), nn.Parameter(bias)
    return joined


def for_inference(model: Any, exact: bool = False) -> Any:
    """A copy that shares the model's tensors, with the CPU's fastest linear layers."""
    replacements: dict[int, Any] = {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())}
    if fast := fast_linear(model, exact):
        for module in model.modules():
            if isinstance(module, nn.Linear):
                replacements[id(module)] = layer = fast(module.weight, module.bias)
                layer.weight = module.weight  # some models, such as T5, look at its type
    return copy.deepcopy(model, replacements).eval()
