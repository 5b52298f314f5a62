"""Hugging Face text and image encoders, each giving one vector for each input."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import (
    AutoModel,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    ImageProcessingMixin,
)
from transformers.utils import logging

from mmic.errors import MmicError
from mmic.features.hardware import best_device
from mmic.features.hub import loading, locate
from mmic.features.texts import Tokens, padded, paired, windows
from mmic.settings import ImageEncoding, TextEncoding


def pretrained(encoder: str, unused_tower: str, kind: Any = AutoModel) -> Any:
    name, revision = locate(encoder)
    logging.disable_progress_bar()
    with loading(encoder):
        model = kind.from_pretrained(
            name,
            revision=revision,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
        )
    if hasattr(model, unused_tower):
        delattr(model, unused_tower)
    return model


def load_tokenizer(encoder: str) -> Any:
    name, revision = locate(encoder)
    with loading(encoder):
        return AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)


def as_tensors(rows: Sequence[Tokens]) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in padded(rows).items()}


class TextEncoder(nn.Module):
    """The mean of the last layer's tokens; for an image-and-text model, its text embedding."""

    def __init__(self, spec: TextEncoding) -> None:
        super().__init__()
        self.model = pretrained(spec.encoder, "vision_model")
        tokenizer = load_tokenizer(spec.encoder)
        self.paired = hasattr(self.model, "get_text_features")
        positions = getattr(self.model.config.get_text_config(), "max_position_embeddings", -1)
        limits = [spec.max_tokens, positions, tokenizer.model_max_length]
        window = min(limit for limit in limits if limit > 0)  # XLNet's is -1: it has none
        self.tokenizer = tokenizer.backend_tokenizer
        self.tokenizer.enable_truncation(window)
        self.tokenizer.no_padding()
        if self.paired:
            self.tokenizer.enable_padding(length=window, pad_id=tokenizer.pad_token_id or 0)
        self.pooled = getattr(spec, "pooling", "mean") == "pooler"
        if hasattr(self.model, "pooler") and not self.pooled:
            self.model.pooler = None  # unused, so training on several GPUs would wait for it

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        """The start of each text."""
        return [first for first, *_ in windows(self.tokenizer, texts)]

    def example(self) -> dict[str, np.ndarray]:
        return padded(self.tokenize(["two texts", "of different lengths"]))

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        if self.paired:
            vectors: Tensor = self.model.get_text_features(input_ids=tokens).pooler_output
        elif self.pooled:
            vectors = self.model(input_ids=tokens, attention_mask=mask).pooler_output
        else:
            states = self.model(input_ids=tokens, attention_mask=mask).last_hidden_state
            vectors = (states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return vectors.float()


class CrossEncoder(nn.Module):
    def __init__(self, encoder: str, max_tokens: int) -> None:
        super().__init__()
        self.model = pretrained(encoder, "", AutoModelForSequenceClassification)
        self.tokenizer = load_tokenizer(encoder).backend_tokenizer
        self.tokenizer.enable_truncation(max_tokens)
        self.tokenizer.no_padding()

    def example(self) -> dict[str, np.ndarray]:
        return paired(self.tokenizer, ["two pairs", "of"], ["different", "lengths in all"])

    def forward(self, tokens: Tensor, mask: Tensor, segments: Tensor) -> Tensor:
        scores: Tensor = self.model(tokens, attention_mask=mask, token_type_ids=segments).logits
        return scores[:, 0]


class ImageEncoder(nn.Module):
    """Takes bytes shaped (pictures, height, width, 3), which is also channels-last order."""

    mean: Tensor
    std: Tensor
    tokenizer = None

    def __init__(self, spec: ImageEncoding) -> None:
        super().__init__()
        self.model, self.size = pretrained(spec.encoder, "text_model"), spec.size
        if best_device().type != "mps":  # where it has made batch normalisation learn wrongly
            self.model.to(memory_format=torch.channels_last)
        self.paired = hasattr(self.model, "get_image_features")
        name, revision = locate(spec.encoder)
        if self.paired and (size := self.model.config.vision_config.image_size) != spec.size:
            raise MmicError(
                f"{name} takes pictures of {size} pixels. Set that size in params.yaml."
            )
        with loading(spec.encoder):
            timm = getattr(self.model.config, "pretrained_cfg", {})
            if not timm:
                config, _ = ImageProcessingMixin.get_image_processor_dict(name, revision=revision)
        for statistic in ("mean", "std"):
            values = (
                torch.tensor(timm.get(statistic) or config[f"image_{statistic}"]).view(3, 1, 1)
                * 255
            )
            self.register_buffer(statistic, values, persistent=False)

    def example(self) -> dict[str, np.ndarray]:
        return {"pixels": np.zeros((1, self.size, self.size, 3), np.uint8)}

    def forward(self, pixels: Tensor) -> Tensor:
        scaled = (pixels.permute(0, 3, 1, 2) - self.mean) / self.std
        if self.training and scaled.is_mps:
            scaled = scaled.contiguous()
        if self.paired:
            vectors: Tensor = self.model.get_image_features(pixel_values=scaled).pooler_output
        else:  # the mean over patches or places; a checkpoint's own pooler may be untrained
            states = self.model(pixel_values=scaled).last_hidden_state
            vectors = states.float().mean(1 if states.ndim == 3 else (2, 3))
        return vectors.float()

    def freeze(self) -> "ImageEncoder":
        """Fold each batch normalisation into its convolution, which saves a pass over memory."""
        for block in self.eval().modules():
            convolution = getattr(block, "convolution", None)
            normalization = getattr(block, "normalization", None)
            if isinstance(convolution, nn.Conv2d) and isinstance(normalization, nn.BatchNorm2d):
                block.convolution = nn.utils.fuse_conv_bn_eval(convolution, normalization)
                block.normalization = nn.Identity()
        self.model.to(memory_format=torch.channels_last)
        return self
