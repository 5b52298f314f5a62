"""SpotFake+ (Singhal et al., AAAI 2020): pretrained text and picture vectors, each made small."""

import torch
from torch import Tensor, nn

from mmic.models.cited import Cited, Sizes
from mmic.models.layers import dense
from mmic.settings import Encoding, Features

WIDTH = 100


class Network(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.text = dense(sizes["text"], 256, WIDTH, dropout=0.4)
        self.picture = dense(sizes["picture"], 256, WIDTH, dropout=0.4)
        self.detector = nn.Sequential(
            dense(2 * WIDTH, WIDTH, 50, dropout=0.4), nn.Linear(50, sizes["classes"])
        )

    def forward(self, text: Tensor, picture: Tensor) -> Tensor:
        scores: Tensor = self.detector(torch.cat([self.text(text), self.picture(picture)], 1))
        return scores


class SpotFake(Cited):
    title, Network = "SpotFake+", Network
    reported = "accuracy 0.846 on PolitiFact and 0.856 on GossipCop"

    def views(self, features: Features) -> dict[str, Encoding]:
        return {"text": features.text_for("spotfake+"), "picture": features.image_for("spotfake+")}
