"""BERT, ResNet and MMiC as two-layer classifiers on the vectors of frozen encoders."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from mmic.features.featurizer import Featurizer
from mmic.models.base import Curve, Job, Tensors, typical
from mmic.models.loop import Examples, train
from mmic.models.neural import Head
from mmic.settings import Encoding, ImageEncoding, Section, TextEncoding

BLOCK_LENGTH = 10  # the typical length of each encoder's vector once scaled


class Design(Section):
    """Which encoders a network has, and the classifier on top of them."""

    text: TextEncoding | None
    image: ImageEncoding | None
    head: Head
    classes: int

    @property
    def encoders(self) -> list[Encoding]:
        return [spec for spec in (self.text, self.image) if spec]

    @classmethod
    def of(cls, job: Job) -> "Design":
        text, image, used = (
            job.encoders.text,
            job.encoders.image,
            job.family.encodings(job.encoders),
        )
        return cls(
            text=text if text in used else None,
            image=image if image in used and job.has_pictures else None,
            head=job.settings.head,
            classes=job.classes,
        )


class Classifier(nn.Module):
    """Two layers on the joined vectors. NaN says "no picture", and a learnt vector stands in."""

    centre: Tensor
    scale: Tensor

    def __init__(self, width: int, design: Design) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.absent = nn.Parameter(torch.zeros(width))
        self.layers = nn.Sequential(
            nn.Dropout(design.head.dropout),
            nn.Linear(width, design.head.hidden),
            nn.ReLU(),
            nn.Dropout(design.head.dropout),
            nn.Linear(design.head.hidden, design.classes),
        )

    def standardise(self, blocks: list[np.ndarray]) -> None:
        """Give each encoder the same total variance, so that the wider does not drown the other."""
        centres = [np.nanmean(block, axis=0) for block in blocks]
        spreads = [np.sqrt(np.nanvar(block, axis=0).sum()) or 1 for block in blocks]
        scales = np.repeat(spreads, list(map(len, centres))) / BLOCK_LENGTH
        self.centre.copy_(torch.from_numpy(np.concatenate(centres)))
        self.scale.copy_(torch.from_numpy(scales))

    def forward(self, vectors: Tensor) -> Tensor:
        scaled = (vectors.nan_to_num() - self.centre) / self.scale
        scores: Tensor = self.layers(torch.where(vectors.isnan(), self.absent, scaled))
        return scores


@dataclass(frozen=True)
class FrozenModel:
    design: Design
    classifier: Classifier

    @property
    def encoders(self) -> list[Encoding]:
        return self.design.encoders

    def probabilities(self, posts: pd.DataFrame, featurizer: Featurizer) -> np.ndarray:
        vectors = _joined(_blocks(self.design, posts, featurizer), len(self.classifier.centre))
        with torch.inference_mode():
            return np.asarray(self.classifier(vectors).double().softmax(1))

    def state(self) -> tuple[dict[str, Any], Tensors]:
        return {"kind": "frozen", **self.design.model_dump()}, arrays(self.classifier)


def arrays(network: nn.Module) -> Tensors:
    return {name: value.cpu().contiguous().numpy() for name, value in network.state_dict().items()}


def load_arrays(network: nn.Module, tensors: Tensors) -> None:
    network.load_state_dict({name: torch.from_numpy(array) for name, array in tensors.items()})
    network.eval()


def restore(config: dict[str, Any], tensors: Tensors) -> FrozenModel:
    design = Design(**config)
    classifier = Classifier(len(tensors["centre"]), design)
    load_arrays(classifier, tensors)
    return FrozenModel(design, classifier)


def fit(job: Job, featurizer: Featurizer) -> tuple[FrozenModel, Curve]:
    design, posts = Design.of(job), job.part("train")
    blocks = _blocks(design, posts, featurizer)
    width = sum(block.shape[1] for block in blocks)
    torch.manual_seed(job.seed)
    classifier = Classifier(width, design)
    classifier.standardise([typical(block, posts) for block in blocks])

    def examples(posts: pd.DataFrame, blocks: list[np.ndarray]) -> Examples:
        vectors, labels = _joined(blocks, width), torch.from_numpy(job.labels(posts))
        return Examples(lambda positions: {"vectors": vectors[positions]}, labels)

    validation = examples(job.validation, _blocks(design, job.validation, featurizer))
    curve = train(classifier, examples(posts, blocks), validation, job.settings.frozen, job.seed)
    return FrozenModel(design, classifier.cpu()), curve


def _blocks(design: Design, posts: pd.DataFrame, featurizer: Featurizer) -> list[np.ndarray]:
    return [featurizer.vectors(spec, posts) for spec in design.encoders]


def _joined(blocks: list[np.ndarray], width: int) -> Tensor:
    """The picture block comes last, and has no columns when no post has a picture."""
    vectors = torch.from_numpy(np.hstack(blocks))
    return nn.functional.pad(vectors, (0, width - vectors.shape[1]), value=torch.nan)
