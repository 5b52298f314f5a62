"""The number format that this machine is quickest with."""

import shutil
from typing import Literal

from numpy._core._multiarray_umath import __cpu_features__

from mmic.settings import CaptionEncoding, Encoding, PhotoEncoding, Precision


def best_precision() -> Precision:
    """bf16 only where the hardware has it: emulated, it is far slower than fp32."""
    if shutil.which("nvidia-smi") or shutil.which("rocminfo"):  # else PyTorch need not be loaded
        import torch

        from mmic.features.hardware import best_device

        if best_device().type == "cuda":
            return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    if __cpu_features__.get("AVX512BF16"):
        return "bf16"
    return "int8" if __cpu_features__.get("AVX2") else "fp32"


def resolved(precision: Precision | Literal["auto"]) -> Precision:
    return best_precision() if precision == "auto" else precision


def for_scoring(trained_in: Precision) -> Precision:
    """A model keeps to the vectors that it learnt from. Only fp32 can stand in for bf16."""
    return "fp32" if trained_in == "bf16" and best_precision() != "bf16" else trained_in


def precision_for(spec: Encoding, precision: Precision) -> Precision:
    """int8 serves photographs and their captions, which are most of the work.

    It would move the vectors of text encoders twice as far, to save a tenth as much.
    """
    is_spared = precision == "int8" and not isinstance(spec, PhotoEncoding | CaptionEncoding)
    return "fp32" if is_spared else precision
