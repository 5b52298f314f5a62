"""Linear layers in 8-bit integers, which a processor multiplies twice as fast as fp32.

Rounding costs most where a few channels dwarf the rest. So each block of channels is first mixed by
a Hadamard rotation, which the weights undo, and each token gets a scale of its own.
"""

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

BLOCK = 16
LARGEST_WEIGHT = 63  # with any more, AVX2's 16-bit sums could overflow


def quantised[Network: nn.Module](network: Network) -> Network:
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if type(layer) is nn.Linear and layer.in_features % BLOCK == 0:
                setattr(parent, name, Int8Linear(layer))
    return network


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.rotation = nn.Buffer(torch.tensor(hadamard(BLOCK) / BLOCK**0.5, dtype=torch.float32))
        weights = self._rotated(layer.weight.detach())
        self.scales = nn.Buffer(_largest(weights)[:, 0] / LARGEST_WEIGHT)
        self.weight = nn.Buffer((weights.T / self.scales).round().to(torch.int8).contiguous())
        self.bias = layer.bias

    def _rotated(self, rows: Tensor) -> Tensor:
        return (rows.reshape(-1, BLOCK) @ self.rotation).reshape(rows.shape)

    def forward(self, inputs: Tensor) -> Tensor:
        rotated = self._rotated(inputs)
        sizes = _largest(rotated)
        outputs = self._product(rotated * (1 / sizes)) * sizes
        return outputs if self.bias is None else outputs + self.bias

    def _product(self, rows: Tensor) -> Tensor:
        # Rows are rounded by their joint range. With one for each input, that would vary by batch.
        if rows.ndim < 3 or not torch.onnx.is_in_onnx_export():
            return rows @ (self.weight * self.scales)
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            (rows, self.weight, self.scales),
            dtype=rows.dtype,
            shape=(*rows.shape[:-1], len(self.scales)),
            version=1,
        )


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)).clamp(min=1e-9)
