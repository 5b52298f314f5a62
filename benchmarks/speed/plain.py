"""The same computations as one would first write them with transformers.

That is: fp32, text padded to full length, fixed batches, OCR on every picture, and no cache. Each
function loads its models, and returns the work to be timed.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import torch
from PIL import Image
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

from mmic.features.hardware import best_device
from mmic.features.hub import locate
from mmic.settings import Features

Work = Callable[[pd.DataFrame], object]

BATCH, TOKENS = 8, 300
ENCODERS = Features()

logging.disable_progress_bar()


def load(pinned: str, kind: type = AutoModel):
    name, revision = locate(pinned)
    loaded = kind.from_pretrained(name, revision=revision)
    return loaded.to(best_device()) if kind is AutoModel else loaded


def batches(posts: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (posts[start : start + BATCH] for start in range(0, len(posts), BATCH))


def tokens(tokenizer, texts: list[str], length: int = TOKENS):
    options = {"padding": "max_length", "truncation": True, "return_tensors": "pt"}
    return tokenizer(texts, max_length=length, **options).to(best_device())


def pixels(posts: pd.DataFrame, size: int) -> torch.Tensor:
    pictures = [Image.open(own[0]).convert("RGB").resize((size, size)) for own in posts["images"]]
    scaled = torch.from_numpy(np.stack(pictures)) / 127.5 - 1
    return scaled.permute(0, 3, 1, 2).contiguous().to(best_device())


def _mmic(encoders: Features) -> tuple[torch.nn.Module, Callable[[pd.DataFrame], torch.Tensor]]:
    bert, resnet = load(encoders.text.encoder), load(encoders.image.encoder)
    tokenizer = load(encoders.text.encoder, AutoTokenizer)

    def vectors(posts: pd.DataFrame) -> torch.Tensor:
        text = bert(**tokens(tokenizer, list(posts["text"]))).last_hidden_state.mean(1)
        picture = resnet(pixels(posts, encoders.image.size)).pooler_output.flatten(1)
        return torch.cat([text, picture], 1)

    return torch.nn.ModuleList([bert, resnet]), vectors


def features(encoders: Features = ENCODERS) -> Work:
    vectors = torch.no_grad(_mmic(encoders)[1])
    return lambda posts: [vectors(batch).cpu() for batch in batches(posts)]


def fine_tuning(encoders: Features = ENCODERS) -> Work:
    networks, vectors = _mmic(encoders)
    head = torch.nn.Linear(768 + 2048, 2).to(best_device())
    optimizer = torch.optim.AdamW([*networks.train().parameters(), *head.parameters()], 5e-6)
    return training(lambda batch: head(vectors(batch)), optimizer)


def training(scores: Callable[[pd.DataFrame], torch.Tensor], optimizer) -> Work:
    def steps(posts: pd.DataFrame) -> float:
        for batch in batches(posts):
            loss = scores(batch).sum()
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        return loss.item()  # waits for a GPU to finish

    return steps


def scoring(photographs: bool) -> Work:
    """MMiC+'s encoders, without its classifier. A screenshot's picture is not encoded by either."""
    from rapidocr import RapidOCR  # `random_weights` runs without it

    names, ocr = ENCODERS.plus.texts, RapidOCR(params={"Global.log_level": "error"})
    (roberta, siglip), tokenizers = map(load, names), [load(n, AutoTokenizer) for n in names]

    @torch.no_grad
    def score(posts: pd.DataFrame) -> None:
        for batch in batches(posts):
            read = [ocr(np.array(Image.open(own[0]).convert("RGB"))) for own in batch["images"]]
            pairs = zip(batch["text"], read, strict=True)
            texts = [" ".join([own, *(getattr(seen, "txts", None) or [])]) for own, seen in pairs]
            roberta(**tokens(tokenizers[0], texts)).last_hidden_state.cpu()
            siglip.get_text_features(**tokens(tokenizers[1], texts, 64))
            if photographs:
                siglip.get_image_features(pixels(batch, ENCODERS.plus.image_size))

    return score
