"""What this machine is fast at."""

import torch


def cpu_has(*features: str) -> bool:
    """Whether the CPU has any of these instruction sets and torch may use them."""
    if torch.backends.cpu.get_cpu_capability() != "AVX512":
        return False
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(feature) for feature in features)


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and cpu_has("avx512_bf16", "amx_bf16")


def has_fast_int8(device: torch.device) -> bool:
    """With AVX2 alone, oneDNN's int8 is three times slower than fp32 on a beam's few rows."""
    return device.type == "cpu" and hasattr(torch.ops.onednn, "qlinear_prepack") and cpu_has("avx512_bw")


def has_packed_products(device: torch.device) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return device.type == "cpu" and is_x86 and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")
