"""Layers that several of the cited models use."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from mmic.settings import PixelEncoding

SIDE = PixelEncoding().size


def dense(*widths: int, dropout: float = 0.3) -> nn.Sequential:
    layers = ([nn.Dropout(dropout), nn.Linear(a, b), nn.LeakyReLU()] for a, b in pairwise(widths))
    return nn.Sequential(*(each for layer in layers for each in layer))


def frozen_words(sizes: dict[str, int]) -> nn.Embedding:
    return nn.Embedding(sizes["vocabulary"], sizes["words"]).requires_grad_(False)


def embedded(words: nn.Embedding, tokens: Tensor) -> tuple[Tensor, Tensor]:
    """Each token's vector, zero for padding, and which tokens are no padding."""
    present = tokens >= 0
    return words(tokens.clamp(min=0)) * present[..., None], present


def as_pictures(pixels: Tensor) -> Tensor:
    """There is one column of zeros if no training post had a picture."""
    return pixels.expand(-1, SIDE * SIDE * 3).reshape(-1, SIDE, SIDE, 3).permute(0, 3, 1, 2)


class TextCNN(nn.Module):
    """Filters over windows of words, each giving its strongest response in the text."""

    def __init__(self, width: int, windows: Sequence[int], filters: int) -> None:
        super().__init__()
        self.filters = nn.ModuleList(nn.Conv1d(width, filters, n, padding=n - 1) for n in windows)
        self.width = filters * len(windows)

    def forward(self, words: Tensor, present: Tensor) -> Tensor:
        maps = (each(words.mT)[..., : words.shape[1]].relu() for each in self.filters)
        return torch.cat([(own * present[:, None]).amax(2) for own in maps], 1)
