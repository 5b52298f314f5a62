"""Alonso-Bartolome and Segura-Bedmar's (2021): a CNN on words and one on pixels, from scratch."""

import torch
from torch import Tensor, nn

from mmic.models.cited import Cited, Sizes
from mmic.models.layers import SIDE, TextCNN, as_pictures, dense, embedded
from mmic.settings import Encoding, Features, PixelEncoding

WORD_WIDTH = 32


class Network(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.words = nn.Embedding(sizes["vocabulary"], WORD_WIDTH)
        nn.init.normal_(self.words.weight, std=0.1)  # or a few epochs would hardly move them
        self.text = TextCNN(WORD_WIDTH, (2, 3, 4, 5), 50)
        self.picture = nn.Sequential(
            *(nn.Conv2d(3, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Conv2d(6, 3, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)),
            nn.Flatten(),
        )
        width = self.text.width + 3 * (SIDE // 4) ** 2
        self.detector = nn.Sequential(dense(width, 256), nn.Linear(256, sizes["classes"]))

    def forward(self, tokens: Tensor, pixels: Tensor) -> Tensor:
        parts = [self.text(*embedded(self.words, tokens)), self.picture(as_pictures(pixels))]
        scores: Tensor = self.detector(torch.cat(parts, 1))
        return scores


class Cnn(Cited):
    title, Network, reads_words = "CNN", Network, True
    reported = "accuracy 0.87 on all of Fakeddit, in six classes"

    def views(self, features: Features) -> dict[str, Encoding]:
        return {"pixels": PixelEncoding()}
