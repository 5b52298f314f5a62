"""Running frozen encoders over many inputs, in batches that suit the hardware."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice

import numpy as np
import pyarrow as pa
import torch

from mmic.features.encoders import ImageEncoder, TextEncoder, as_tensors
from mmic.features.hardware import autocast, best_device, for_inference, in_halves
from mmic.features.hub import loading
from mmic.features.pixels import pixels
from mmic.features.texts import Tokens, text_vectors, vector_table
from mmic.media.images import ReadPicture
from mmic.parallel import in_threads, progress
from mmic.settings import ImageEncoding, Precision, TextEncoding

# A processor is quickest while a batch fits its cache; a GPU needs far more to be kept busy.
CPU_TOKENS, GPU_TOKENS = 1024, 16_384
CPU_PIXELS, GPU_PIXELS = 4 * 224**2, 256 * 224**2
# The stem and first block. Rounding there is most of what sets bf16's answers apart from fp32's.
# A change here is a change of the vectors: raise BF16_PICTURES in featurizer.py.
EXACT_PICTURE_LAYERS = 7


@lru_cache(maxsize=8)
def frozen_text_encoder(spec: TextEncoding, precision: Precision) -> TextEncoder:
    return for_inference(TextEncoder(spec), precision)


@lru_cache(maxsize=4)
def frozen_image_encoder(spec: ImageEncoding, precision: Precision) -> ImageEncoder:
    return for_inference(ImageEncoder(spec).freeze(), precision, EXACT_PICTURE_LAYERS)


def encode_texts(
    texts: Mapping[str, str], spec: TextEncoding, precision: Precision
) -> Iterator[pa.Table]:
    encoder, device = frozen_text_encoder(spec, precision), best_device()

    def encode(rows: list[Tokens]) -> torch.Tensor:
        with torch.inference_mode(), autocast(precision):
            return encoder(**{name: x.to(device) for name, x in as_tensors(rows).items()}).cpu()

    def encode_all(batches: list[list[Tokens]]) -> Iterator[np.ndarray]:
        return (in_halves(encode, rows).numpy() for rows in batches)

    budget = CPU_TOKENS if device.type == "cpu" else GPU_TOKENS
    return text_vectors(texts, spec, encoder.tokenizer, encode_all, budget)


def encode_pictures(
    keys: Sequence[str], read: ReadPicture, spec: ImageEncoding, precision: Precision
) -> Iterator[pa.Table]:
    encoder, device = frozen_image_encoder(spec, precision), best_device()
    size = max(1, (CPU_PIXELS if device.type == "cpu" else GPU_PIXELS) // spec.size**2)
    decoded = in_threads(lambda key: (key, pixels(read(key), spec)), keys, ahead=size)
    stream = iter(progress(decoded, "Encoding pictures", len(keys)))

    def encode(pictures: list[np.ndarray]) -> torch.Tensor:
        with torch.inference_mode(), autocast(precision):
            return encoder(torch.from_numpy(np.stack(pictures)).to(device))

    while batch := dict(islice(stream, size)):
        with loading(spec.encoder):
            vectors = in_halves(encode, list(batch.values()))
        yield vector_table(list(batch), vectors.cpu().numpy())
