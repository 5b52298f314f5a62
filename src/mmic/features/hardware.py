"""The device that PyTorch runs on, and making the most of it."""

import os
import sys
import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import get_args

import torch
from torch import Tensor, nn

from mmic.errors import MmicError
from mmic.project import Project
from mmic.settings import Device, Precision

CPU = torch.device("cpu")
TOO_LARGE = "The GPU has too little free memory for even one post. Free it, or set device to cpu."


@cache
def best_device() -> torch.device:
    """The `device` of the project's settings or, by default, a GPU if one works."""
    project = Project.nearest()
    wanted = os.environ.get("MMIC_DEVICE") or (project.settings.device if project else "auto")
    if wanted not in get_args(Device):
        raise MmicError(f'MMIC_DEVICE is "{wanted}". Use {", ".join(get_args(Device))}.')
    found = torch.accelerator.current_accelerator(check_available=True) or CPU
    device = found if wanted == "auto" else torch.device(wanted)
    if device == CPU or not (fault := _fault(device)):
        return device
    if wanted != "auto":
        raise MmicError(
            f'The device "{wanted}" cannot be used: {fault}\nSet device to auto or cpu.'
        )
    print(f"The GPU cannot be used, so the processor is: {fault}", file=sys.stderr)
    return CPU


def _fault(device: torch.device) -> str:
    """PyTorch lists a GPU that is too old for its build, such as a V100, but cannot run on it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(1, 1, 4, 4, device=device)
            nn.functional.conv2d(ones @ ones, ones).item()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().partition("\n")[0]
    return ""


def is_out_of_memory(error: BaseException) -> bool:
    """MPS has no class for it, and another process's error arrives as text."""
    return isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)


def in_halves[Item](run: Callable[[list[Item]], Tensor], batch: list[Item]) -> Tensor:
    """Run a batch, and each half of it apart if the device runs out of memory."""
    try:
        return run(batch)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        if len(batch) == 1:
            raise MmicError(TOO_LARGE) from None
    # Only here has the failed attempt let go of its memory.
    middle = len(batch) // 2
    return torch.cat([in_halves(run, batch[:middle]), in_halves(run, batch[middle:])])


def autocast(precision: Precision) -> torch.autocast:
    return torch.autocast(best_device().type, torch.bfloat16, enabled=precision == "bf16")


def for_inference[Network: nn.Module](
    network: Network, precision: Precision, exact_layers: int = 0
) -> Network:
    """Round once the weights that `autocast` would round for every batch, sparing the first few."""
    if precision == "bf16":
        layers = [layer for layer in network.modules() if type(layer) in (nn.Linear, nn.Conv2d)]
        for layer in layers[:exact_layers]:
            layer.forward = partial(_in_fp32, layer.forward)
        for layer in layers[exact_layers:]:
            layer.bfloat16()
    return network.eval().to(best_device())


def _in_fp32(forward: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
    with autocast("fp32"):
        return forward(inputs.float())
