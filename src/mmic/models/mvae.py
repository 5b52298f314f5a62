"""MVAE (Khattar et al., WWW 2019): a variational autoencoder trained with its classifier."""

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from mmic.models.cited import Cited, Sizes
from mmic.models.layers import dense, embedded, frozen_words
from mmic.settings import Encoding, Features

WIDTH, LATENT = 32, 64
KL_WEIGHT = 0.01  # of the mean over the latent's dimensions


class BiLSTM(nn.Module):
    """PyTorch's own would read the padding, or run several times slower on packed texts."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.onwards, self.backwards = (nn.LSTM(width, WIDTH, batch_first=True) for _ in range(2))

    def forward(self, words: Tensor, present: Tensor) -> Tensor:
        mirror = (present.sum(1, keepdim=True) - present.cumsum(1))[..., None]
        backwards = self.backwards(words.take_along_dim(mirror, 1))[0].take_along_dim(mirror, 1)
        return torch.cat([self.onwards(words)[0], backwards], 2)


class Network(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.words, self.dropout = frozen_words(sizes), nn.Dropout(0.3)
        self.reader = BiLSTM(sizes["words"])
        self.text, self.picture = dense(2 * WIDTH, WIDTH), dense(sizes["picture"], 256, WIDTH)
        self.latent = nn.Sequential(
            dense(2 * WIDTH, LATENT, dropout=0), nn.Linear(LATENT, 2 * LATENT)
        )
        self.writer = nn.LSTM(LATENT, WIDTH, batch_first=True, bidirectional=True)
        self.to_words = nn.Linear(2 * WIDTH, sizes["words"])
        self.to_picture = nn.Sequential(
            dense(LATENT, 256, dropout=0), nn.Linear(256, sizes["picture"])
        )
        self.detector = nn.Sequential(
            dense(LATENT, WIDTH, dropout=0), nn.Linear(WIDTH, sizes["classes"])
        )

    def encode(self, tokens: Tensor, picture: Tensor) -> tuple[Tensor, ...]:
        """The latent's mean and log-variance."""
        words, present = embedded(self.words, tokens)
        states = self.reader(self.dropout(words), present).masked_fill(~present[..., None], -1)
        joined = torch.cat([self.text(states.amax(1)), self.picture(picture)], 1)
        return tuple(self.latent(joined).chunk(2, dim=1))

    def reconstruction_loss(self, latent: Tensor, tokens: Tensor, picture: Tensor) -> Tensor:
        words, present = embedded(self.words, tokens)
        written = self.writer(latent[:, None].expand(-1, tokens.shape[1], -1))[0]
        text_loss = mse_loss(self.to_words(written[present]), words[present])
        return text_loss + mse_loss(self.to_picture(latent), picture)

    def forward(self, tokens: Tensor, picture: Tensor) -> Tensor | tuple[Tensor, Tensor]:
        mean, log_variance = self.encode(tokens, picture)
        if not self.training:
            scores: Tensor = self.detector(mean)
            return scores
        latent = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).mean() / 2
        loss = self.reconstruction_loss(latent, tokens, picture) + KL_WEIGHT * divergence
        return self.detector(latent), loss


class Mvae(Cited):
    title, Network, reads_words, has_word_vectors = "MVAE", Network, True, True
    reported = "accuracy 0.745 on Twitter and 0.824 on Weibo"

    def views(self, features: Features) -> dict[str, Encoding]:
        return {"picture": features.image_for("mvae")}
