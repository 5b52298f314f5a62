"""CB-Fake (Palani et al., 2022): BERT, and a capsule network with routing on the picture."""

import torch
from torch import Tensor, nn

from mmic.models.cited import Cited, Sizes
from mmic.models.layers import SIDE, as_pictures, dense
from mmic.settings import Encoding, Features, PixelEncoding

MAPS, PRIMARY_WIDTH, OUTPUT_WIDTH = 4, 8, 16
ROUTINGS = 3


def squash(capsules: Tensor) -> Tensor:
    """The same directions, with lengths under one."""
    squares = capsules.square().sum(-1, keepdim=True)
    return capsules * (squares + 1e-9).sqrt() / (1 + squares)


def route(votes: Tensor) -> tuple[Tensor, Tensor]:
    """From each lower capsule's vote for each upper one: the upper capsules, and the couplings."""
    agreement = votes.new_zeros(*votes.shape[:3], 1)
    for _ in range(ROUTINGS - 1):
        upper = squash((agreement.softmax(2) * votes.detach()).sum(1, keepdim=True))
        agreement = agreement + (votes.detach() * upper).sum(-1, keepdim=True)
    couplings = agreement.softmax(2)
    return squash((couplings * votes).sum(1)), couplings[..., 0]


class Network(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.primary = nn.Sequential(
            nn.Conv2d(3, 32, 5, stride=2, padding=2),
            nn.ReLU(),
            nn.Conv2d(32, MAPS * PRIMARY_WIDTH, 5, stride=4, padding=2),
        )
        shape = (MAPS * (SIDE // 8) ** 2, sizes["classes"], OUTPUT_WIDTH, PRIMARY_WIDTH)
        self.poses = nn.Parameter(0.05 * torch.randn(shape))
        self.text, width = dense(sizes["text"], 256), 256 + sizes["classes"] * OUTPUT_WIDTH
        self.detector = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, sizes["classes"]))

    def capsules(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.primary(as_pictures(pixels)).permute(0, 2, 3, 1)
        lower = squash(maps.reshape(len(pixels), -1, PRIMARY_WIDTH))
        return route(torch.einsum("luod,bld->bluo", self.poses, lower))

    def forward(self, text: Tensor, pixels: Tensor) -> Tensor:
        joined = torch.cat([self.text(text), self.capsules(pixels)[0].flatten(1)], 1)
        scores: Tensor = self.detector(joined)
        return scores


class CbFake(Cited):
    title, Network = "CB-Fake", Network
    reported = "accuracy 0.93 on PolitiFact and 0.92 on GossipCop"

    def views(self, features: Features) -> dict[str, Encoding]:
        return {"text": features.text_for("cb-fake"), "pixels": PixelEncoding()}
