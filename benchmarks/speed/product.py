"""mmic's side of each job in `plain`. Each function loads its models, and returns the work."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import torch
from plain import ENCODERS, Work

import mmic
from mmic.features import onnx
from mmic.features.featurizer import Featurizer
from mmic.features.hardware import best_device
from mmic.features.pixels import DecodedPictures
from mmic.features.precision import best_precision
from mmic.models.finetune import loader_workers
from mmic.models.frozen import Design
from mmic.models.loop import Examples, train
from mmic.models.network import Inputs, Network
from mmic.models.neural import FineTuning, Head
from mmic.models.registry import family
from mmic.settings import Features
from mmic.sources.attachments import key_attachments
from mmic.sources.posts import picture_keys


def keyed(posts: pd.DataFrame) -> tuple[pd.DataFrame, Featurizer]:
    if best_device().type != "cpu":
        onnx.FEW = 0  # else the few posts that warm up would leave PyTorch's encoders unloaded
    posts, read = key_attachments(posts)
    return posts, Featurizer(read, best_precision())


def features(encoders: Features = ENCODERS) -> Work:
    def encode(posts: pd.DataFrame) -> object:
        posts, featurizer = keyed(posts)
        return [featurizer.vectors(spec, posts) for spec in family("mmic").encodings(encoders)]

    return encode


def fine_tuning(encoders: Features = ENCODERS) -> Work:
    """One epoch of the real loop, with a step for each batch, as the plain one takes."""
    design = Design(text=encoders.text, image=encoders.image, head=Head(), classes=2)
    network = Network(design, best_precision())
    recipe = FineTuning(epochs=1, accumulate=1).recipe("mmic")

    def epoch(posts: pd.DataFrame) -> object:
        posts, featurizer = keyed(posts)
        with TemporaryDirectory() as scratch:
            pictures = DecodedPictures(Path(scratch), encoders.image, picture_keys(posts))
            pictures.decode(featurizer.read)
            inputs, labels = Inputs(network, posts, pictures), torch.arange(len(posts)) % 2
            examples = Examples(inputs, labels, loader_workers())
            return train(network, examples, Examples(inputs, labels[:0]), recipe, 0)

    return epoch


def scoring(model: Path) -> Work:
    return mmic.load(model).score
