"""EANN (Wang et al., KDD 2018): features from which an adversary cannot tell the event."""

import numpy as np
import pandas as pd
import torch
from sklearn.cluster import KMeans
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, layer_norm

from mmic.models.base import Tensors
from mmic.models.cited import TOKENS, Cited, Sizes
from mmic.models.layers import TextCNN, dense, embedded, frozen_words
from mmic.settings import Encoding, Features

WIDTH, CLUSTERS = 32, 10


def reversed_gradient(features: Tensor, strength: float) -> Tensor:
    """The same values, whose gradient is multiplied by minus `strength`."""
    return features.detach() - strength * (features - features.detach())


class Network(nn.Module):
    adversary_strength = 0.1  # at the paper's 1, the features flip from one event to another

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.words, self.dropout = frozen_words(sizes), nn.Dropout(0.3)
        self.filters = TextCNN(sizes["words"], (1, 2, 3, 4), 20)
        self.text, self.picture = dense(self.filters.width, WIDTH), dense(sizes["picture"], WIDTH)
        self.detector = nn.Linear(2 * WIDTH, sizes["classes"])
        self.discriminator = nn.Sequential(
            dense(2 * WIDTH, 2 * WIDTH, dropout=0), nn.Linear(2 * WIDTH, sizes["event"])
        )

    def features(self, tokens: Tensor, picture: Tensor) -> Tensor:
        words, present = embedded(self.words, tokens)
        text = self.text(self.filters(self.dropout(words), present))
        # Unbounded, the features would fool the adversary by growing rather than by forgetting.
        return layer_norm(torch.cat([text, self.picture(picture)], 1), [2 * WIDTH])

    def forward(
        self, tokens: Tensor, picture: Tensor, event: Tensor | None = None
    ) -> Tensor | tuple[Tensor, Tensor]:
        features = self.features(tokens, picture)
        scores: Tensor = self.detector(features)
        if event is None:
            return scores
        guesses = self.discriminator(reversed_gradient(features, self.adversary_strength))
        return scores, cross_entropy(guesses, event)


class Eann(Cited):
    title, Network, reads_words, has_word_vectors = "EANN", Network, True, True
    reported = "accuracy 0.715 on Twitter and 0.827 on Weibo"

    def views(self, features: Features) -> dict[str, Encoding]:
        return {"picture": features.image_for("eann")}

    def supervision(self, posts: pd.DataFrame, inputs: Tensors, words: np.ndarray) -> Tensors:
        """The source's groups where it gives them, else clusters of the texts."""
        events = (posts["source"] + "/" + posts["event"]).to_numpy(object, copy=True)
        if (unknown := (posts["event"] == "").to_numpy()).any():
            means = np.stack([words[ids[ids >= 0]].mean(axis=0) for ids in inputs[TOKENS][unknown]])
            means /= np.linalg.norm(means, axis=1, keepdims=True)
            clusters = KMeans(min(CLUSTERS, len(np.unique(means, axis=0))), random_state=0)
            events[unknown] = clusters.fit_predict(means)
        return {"event": pd.factorize(events)[0].astype(np.int64)}
