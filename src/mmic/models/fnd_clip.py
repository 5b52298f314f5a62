"""FND-CLIP (Zhou et al., ICME 2023): a fused feature, weighted by text-picture similarity."""

import numpy as np
import torch
from torch import Tensor, nn

from mmic.models.base import Job, Tensors
from mmic.models.cited import Cited, Sizes
from mmic.models.layers import dense
from mmic.settings import CaptionEncoding, Encoding, Features, PhotoEncoding

WIDTH = 64


class Network(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.text = dense(sizes["text"] + sizes["caption"], 256, WIDTH)
        self.picture = dense(sizes["picture"] + sizes["photo"], 256, WIDTH)
        self.fused = dense(sizes["caption"] + sizes["photo"], 256, WIDTH)
        self.attention = nn.Sequential(nn.Linear(3, 3), nn.GELU(), nn.Linear(3, 3), nn.Sigmoid())
        self.detector = nn.Sequential(dense(WIDTH, WIDTH), nn.Linear(WIDTH, sizes["classes"]))

    def fused_weight(self, similarity: Tensor) -> Tensor:
        """From the cosine of the pair, which arrives standardised."""
        return similarity.sigmoid()

    def forward(
        self, text: Tensor, picture: Tensor, caption: Tensor, photo: Tensor, similarity: Tensor
    ) -> Tensor:
        three = torch.stack(
            [
                self.text(torch.cat([text, caption], 1)),
                self.picture(torch.cat([picture, photo], 1)),
                self.fused(torch.cat([caption, photo], 1)) * self.fused_weight(similarity),
            ],
            1,
        )
        attention = self.attention(three.mean(2) + three.amax(2))
        scores: Tensor = self.detector((attention[..., None] * three).sum(1))
        return scores


class FndClip(Cited):
    title, Network = "FND-CLIP", Network
    reported = "accuracy 0.907 on Weibo, 0.942 on PolitiFact and 0.880 on GossipCop"

    def views(self, features: Features) -> dict[str, Encoding]:
        views: dict[str, Encoding] = {
            "text": features.text_for("fnd-clip"),
            "picture": features.image_for("fnd-clip"),
        }
        if pair := features.pair_for("fnd-clip"):
            views["caption"] = CaptionEncoding(encoder=pair)
            views["photo"] = PhotoEncoding(encoder=pair, size=features.plus.image_size)
        return views

    def obstacle(self, job: Job) -> str | None:
        if not job.encoders.pair_for("fnd-clip"):
            return "features.plus names no image-and-text model"
        return super().obstacle(job)

    def derived(self, vectors: Tensors) -> Tensors:
        if "photo" not in vectors:
            return {}
        caption, photo = vectors["caption"], vectors["photo"]
        lengths = np.linalg.norm(caption, axis=1) * np.linalg.norm(photo, axis=1)
        return {"similarity": ((caption * photo).sum(axis=1) / lengths)[:, None]}
