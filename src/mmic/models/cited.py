"""What the six models that the paper cites share: their inputs, training and saving.

A model names the vectors that it needs from the feature store, and gives a network for them.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from mmic.features.featurizer import KINDS, Featurizer
from mmic.features.hardware import best_device
from mmic.features.word_vectors import token_ids, vocabulary_size, word_vectors
from mmic.models.base import Curve, Family, Job, Model, Tensors, prefixed, typical, under
from mmic.models.frozen import BLOCK_LENGTH, arrays, load_arrays
from mmic.models.loop import Examples, train
from mmic.models.neural import NeuralSettings
from mmic.settings import Encoding, Features, TextEncoding

TOKENS = "tokens"
SCORING_BATCH = 256

Sizes = dict[str, int]  # the width of each input, and the number of `classes`


class Cited(Family):
    Settings, is_random, stops_early = NeuralSettings, True, True
    Network: ClassVar[type[nn.Module]]  # built from Sizes; in training it may add a loss of its own
    reads_words = False  # it takes TOKENS as well
    has_word_vectors = False  # pretrained ones, for its network's `words`

    def views(self, features: Features) -> dict[str, Encoding]:
        """The name of each of the network's inputs, and where it comes from."""
        raise NotImplementedError

    def derived(self, vectors: Tensors) -> Tensors:
        """Further inputs, from the vectors before they are standardised."""
        return {}

    def supervision(self, posts: pd.DataFrame, inputs: Tensors, words: np.ndarray) -> Tensors:
        """Further classes to learn, which only training posts have."""
        return {}

    def encodings(self, features: Features) -> list[Encoding]:
        return list(self.views(features).values())

    def fit(self, job: Job, featurizer: Featurizer) -> tuple[Model, Curve]:
        posts, text = job.part("train"), job.encoders.text if self.reads_words else None
        reader = Reader.learn(self, self.views(job.encoders), text, posts, featurizer)
        inputs = reader(posts, featurizer)
        sizes = {name: array.shape[1] for name, array in inputs.items()} | {"classes": job.classes}
        if text:
            sizes["vocabulary"] = vocabulary_size(text.encoder)
        if text and self.has_word_vectors:
            sizes["words"] = (words := word_vectors(text.encoder)).shape[1]
            extra = self.supervision(posts, inputs, words)
            inputs |= extra
            sizes |= {name: int(classes.max()) + 1 for name, classes in extra.items()}
        torch.manual_seed(job.seed)
        network = self.Network(sizes)
        if "words" in sizes:
            network.get_submodule("words").load_state_dict({"weight": torch.from_numpy(words)})

        def examples(posts: pd.DataFrame, inputs: Tensors) -> Examples:
            return Examples(lambda rows: batch(inputs, rows), torch.from_numpy(job.labels(posts)))

        validation = examples(job.validation, reader(job.validation, featurizer))
        curve = train(network, examples(posts, inputs), validation, job.settings.cited, job.seed)
        return CitedModel(reader, sizes, network), curve

    def restore(self, design: dict[str, Any], tensors: Tensors) -> Model:
        kinds = {kind.__name__: kind for kind in KINDS}
        views = {name: kinds[kind](**spec) for name, (kind, spec) in design["views"].items()}
        text = design["text"] and TextEncoding(**design["text"])
        load_arrays(network := self.Network(design["sizes"]), under("network", tensors))
        reader = Reader(self, views, text, under("moments", tensors))
        return CitedModel(reader, design["sizes"], network)


@dataclass(frozen=True)
class Reader:
    """From posts to a network's inputs. What a post lacks, such as a picture, is the mean."""

    family: Cited
    views: dict[str, Encoding]
    text: TextEncoding | None
    moments: Tensors

    @classmethod
    def learn(
        cls,
        family: Cited,
        views: dict[str, Encoding],
        text: TextEncoding | None,
        posts: pd.DataFrame,
        featurizer: Featurizer,
    ) -> "Reader":
        vectors, moments = cls(family, views, text, {})._vectors(posts, featurizer), {}
        for name, block in vectors.items():
            if np.isnan(block).all():  # no training post has it, so it is never used
                moments[name] = np.zeros((2, 1), np.float32)
            else:
                usual, width = typical(block, posts), block.shape[1]
                length = np.sqrt(width) if name == "pixels" else min(BLOCK_LENGTH, np.sqrt(width))
                factor = length / (np.sqrt(np.nanvar(usual, axis=0).sum()) or 1)
                moments[name] = np.stack([np.nanmean(usual, axis=0), np.full(width, factor, "f4")])
        used = {name: spec for name, spec in views.items() if moments[name].any()}
        return cls(family, used, text, moments)

    def __call__(self, posts: pd.DataFrame, featurizer: Featurizer) -> Tensors:
        vectors, inputs = self._vectors(posts, featurizer), {}
        for name, (centre, factor) in self.moments.items():
            block = vectors.get(name, np.full((len(posts), 1), np.nan, np.float32))
            inputs[name] = np.nan_to_num((block - centre) * factor)
        return inputs | ({TOKENS: token_ids(self.text, posts["text"])} if self.text else {})

    def _vectors(self, posts: pd.DataFrame, featurizer: Featurizer) -> Tensors:
        found = {name: featurizer.vectors(spec, posts) for name, spec in self.views.items()}
        lacking = np.full((len(posts), 1), np.nan, np.float32)
        found = {name: block if block.size else lacking for name, block in found.items()}
        return found | self.family.derived(found)


def batch(inputs: Tensors, rows: Any) -> dict[str, Tensor]:
    tensors = {name: torch.from_numpy(array[rows]) for name, array in inputs.items()}
    if TOKENS in tensors:  # without the padding that all of them have
        tensors[TOKENS] = tensors[TOKENS][:, : (tensors[TOKENS] >= 0).sum(1).max()]
    return tensors


@dataclass(frozen=True)
class CitedModel:
    reader: Reader
    sizes: Sizes
    network: nn.Module

    @property
    def encoders(self) -> list[Encoding]:
        return [*self.reader.views.values(), *filter(None, [self.reader.text])]

    def probabilities(self, posts: pd.DataFrame, featurizer: Featurizer) -> np.ndarray:
        inputs, device, scores = self.reader(posts, featurizer), best_device(), []
        network = self.network.to(device)
        with torch.inference_mode():
            for start in range(0, len(posts), SCORING_BATCH):
                tensors = batch(inputs, slice(start, start + SCORING_BATCH))
                scores.append(network(**{name: x.to(device) for name, x in tensors.items()}).cpu())
        return np.asarray(torch.cat(scores).double().softmax(1))

    def state(self) -> tuple[dict[str, Any], Tensors]:
        views = {n: [type(s).__name__, s.model_dump()] for n, s in self.reader.views.items()}
        text = self.reader.text and self.reader.text.model_dump()
        tensors = prefixed("network", arrays(self.network))
        design = {"views": views, "text": text, "sizes": self.sizes}
        return design, tensors | prefixed("moments", self.reader.moments)
