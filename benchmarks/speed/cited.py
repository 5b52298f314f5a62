"""Training a cited model from raw posts: mmic's way, and with its encoders inside the loop."""

import numpy as np
import pandas as pd
import plain
import torch
from product import keyed
from transformers import AutoTokenizer

from mmic.features.hardware import best_device
from mmic.models.base import Job
from mmic.models.cited import batch
from mmic.settings import Encoding, Features, PixelEncoding, TextEncoding

MODELS = ["eann", "mvae", "spotfake+", "cnn", "cb-fake", "fnd-clip"]
EPOCHS = 3


def _job(model: str, encoders: Features, posts: pd.DataFrame) -> Job:
    known = {"source": "made", "event": "", "image_text": "", "local": False, "split": "train"}
    posts = posts.assign(**known, photos=posts["images"], label=np.arange(len(posts)) % 2)
    return Job(model, posts, encoders, {"cited": {"epochs": EPOCHS}})


def product_training(model: str, encoders: Features) -> plain.Work:
    def fit(posts: pd.DataFrame) -> object:
        posts, featurizer = keyed(posts)
        return _job(model, encoders, posts).fit(featurizer)

    return fit


class PlainFeaturizer:
    def __init__(self, specs: list[Encoding]) -> None:
        self.models = {spec.encoder: plain.load(spec.encoder) for spec in specs if spec.encoder}
        texts = (spec.encoder for spec in specs if isinstance(spec, TextEncoding))
        self.tokenizers = {name: plain.load(name, AutoTokenizer) for name in texts}

    @torch.no_grad
    def vectors(self, spec: Encoding, posts: pd.DataFrame) -> np.ndarray:
        if isinstance(spec, PixelEncoding):
            return plain.pixels(posts, spec.size).permute(0, 2, 3, 1).flatten(1).cpu().numpy()
        model = self.models[spec.encoder]
        is_pair = hasattr(model, "get_text_features")
        if isinstance(spec, TextEncoding):
            length = 64 if is_pair else plain.TOKENS
            tokens = plain.tokens(self.tokenizers[spec.encoder], list(posts["text"]), length)
            found = model.get_text_features(tokens["input_ids"]) if is_pair else model(**tokens)
        else:
            found = (model.get_image_features if is_pair else model)(plain.pixels(posts, spec.size))
        return found.pooler_output.flatten(1).cpu().numpy()


def plain_training(model: str, encoders: Features) -> plain.Work:
    """The same network, which it takes from a fit on the first posts that it is given."""
    fitted = []

    def fit(posts: pd.DataFrame) -> object:
        if not fitted:
            start = product_training(model, encoders)(posts)[0]
            fitted.extend([start, PlainFeaturizer(list(start.reader.views.values()))])
        (start, featurizer), device = fitted, best_device()
        network = start.network.to(device).train()

        def scores(posts: pd.DataFrame) -> torch.Tensor:
            inputs = batch(start.reader(posts, featurizer), slice(None))
            output = network(**{name: x.to(device) for name, x in inputs.items()})
            return output[0] if isinstance(output, tuple) else output

        steps = plain.training(scores, torch.optim.AdamW(network.parameters(), 1e-6))
        return [steps(posts) for _ in range(EPOCHS)]

    return fit
