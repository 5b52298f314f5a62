"""BERT, ResNet and MMiC as whole networks, from tokens and pixels to scores."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from mmic.features.encoders import ImageEncoder, TextEncoder, as_tensors
from mmic.features.featurizer import Featurizer
from mmic.features.hardware import autocast, best_device, in_halves
from mmic.features.pixels import pixels
from mmic.media.text import clean_text
from mmic.models.base import Tensors
from mmic.models.frozen import Classifier, Design, arrays, load_arrays
from mmic.parallel import in_threads, progress
from mmic.settings import Encoding, Precision

SCORING_BATCH = 8


class Network(nn.Module):
    def __init__(self, design: Design, precision: Precision) -> None:
        super().__init__()
        self.design, self.precision = design, precision
        self.text = TextEncoder(design.text).eval() if design.text else None
        self.image = ImageEncoder(design.image).eval() if design.image else None
        with torch.no_grad():  # configurations name their width in many ways; asking is surer
            widths = [self.text(**as_tensors(self.text.tokenize([""])))] if self.text else []
            if self.image and design.image:
                size = design.image.size
                widths.append(self.image(torch.zeros(1, size, size, 3, dtype=torch.uint8)))
        self.image_width = widths[-1].shape[1]
        self.classifier = Classifier(sum(vector.shape[1] for vector in widths), design)

    def train(self, mode: bool = True) -> Self:
        """Batch normalisation keeps its statistics: those of eight pictures would only be noise."""
        super().train(mode)
        for layer in self.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.eval()
        return self

    def forward(self, counts: Tensor, pixels: Tensor | None = None, **text: Tensor) -> Tensor:
        """`pixels` holds the pictures of all the posts, and `counts` how many each post has."""
        with autocast(self.precision):
            blocks = [self.text(**text)] if self.text else []
            if self.image:
                sums = torch.zeros(len(counts), self.image_width, device=counts.device)
                if pixels is not None:
                    sums = sums.index_add(0, torch.repeat_interleave(counts), self.image(pixels))
                means = sums / counts.clamp(min=1)[:, None]
                blocks.append(means.masked_fill(counts[:, None] == 0, torch.nan))
        scores: Tensor = self.classifier(torch.cat(blocks, dim=1))
        return scores


class Inputs:
    """Makes a network's inputs for any batch of some posts, holding no pixels between batches."""

    def __init__(
        self,
        network: Network,
        posts: pd.DataFrame,
        pixels_of: Callable[[str], np.ndarray],
        each: Callable[..., Iterable[np.ndarray]] = map,
    ) -> None:
        texts = [clean_text(text) for text in posts["text"]]
        self.tokens = network.text.tokenize(texts) if network.text and texts else []
        self.pad = as_tensors if network.text else None
        self.keys = [list(keys) if network.image else [] for keys in posts["images"]]
        self.pixels_of, self.each = pixels_of, each

    def __call__(self, positions: list[int]) -> dict[str, Tensor]:
        inputs = self.pad([self.tokens[n] for n in positions]) if self.pad else {}
        if pictures := list(
            self.each(self.pixels_of, [k for n in positions for k in self.keys[n]])
        ):
            inputs["pixels"] = torch.from_numpy(np.stack(pictures))
        return inputs | {"counts": torch.tensor([len(self.keys[n]) for n in positions])}


def from_files(network: Network, posts: pd.DataFrame, featurizer: Featurizer) -> Inputs:
    def pixels_of(key: str) -> np.ndarray:
        assert network.design.image
        return pixels(featurizer.read(key), network.design.image)

    return Inputs(network, posts, pixels_of, in_threads)


@dataclass(frozen=True)
class TunedModel:
    network: Network

    @property
    def encoders(self) -> list[Encoding]:
        return self.network.design.encoders

    def probabilities(self, posts: pd.DataFrame, featurizer: Featurizer) -> np.ndarray:
        device = best_device()
        network = self.network.to(device)
        network.precision = featurizer.precision
        starts = range(0, len(posts), SCORING_BATCH)
        positions = [list(range(len(posts))[n : n + SCORING_BATCH]) for n in starts]
        inputs = from_files(network, posts, featurizer)

        def score(batch: list[int]) -> Tensor:
            with torch.inference_mode():
                return network(**{name: x.to(device) for name, x in inputs(batch).items()}).cpu()

        scores = [in_halves(score, batch) for batch in progress(positions, "Scoring batches")]
        return np.asarray(torch.cat(scores).double().softmax(1))

    def state(self) -> tuple[dict[str, Any], Tensors]:
        return {"kind": "fine-tuned", **self.network.design.model_dump()}, arrays(self.network)


def restore(config: dict[str, Any], tensors: Tensors) -> TunedModel:
    network = Network(Design(**config), "fp32")
    load_arrays(network, tensors)
    return TunedModel(network)
