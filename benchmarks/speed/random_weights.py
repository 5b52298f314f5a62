"""Features, fine-tuning and the cited models beside the plain implementation, on a bare machine.

It needs no data, network, DVC, Prefect or MLflow: the encoders are full-size with random weights,
and the posts are generated at the size of Fakeddit's.
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import cited
import numpy as np
import pandas as pd
import plain
import product
from PIL import Image
from timing import WARM_UP, against_plain
from transformers import (
    BertConfig,
    BertModel,
    BertTokenizer,
    ResNetConfig,
    ResNetModel,
    SiglipConfig,
    SiglipModel,
)

from mmic.features.hardware import best_device
from mmic.features.hub import pin
from mmic.features.precision import best_precision
from mmic.files import write_json
from mmic.settings import Encoders, Features, ImageEncoding, TextEncoding
from mmic.startup import set_library_switches

WORDS = [f"word{number}" for number in range(1000)]
JOBS = {
    "features": ([plain.features], [product.features]),
    "fine-tuning": ([plain.fine_tuning], [product.fine_tuning]),
} | {name: ([cited.plain_training, name], [cited.product_training, name]) for name in cited.MODELS}


def write_encoders(folder: Path) -> Features:
    bert, resnet, siglip = folder / "bert", folder / "resnet", folder / "siglip"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    for each in (bert, siglip):
        BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}).save_pretrained(each)
    SiglipModel(SiglipConfig()).save_pretrained(siglip)
    BertModel(BertConfig()).save_pretrained(bert)
    ResNetModel(ResNetConfig()).save_pretrained(resnet)
    scaling = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    for each in (resnet, siglip):
        write_json(each / "preprocessor_config.json", scaling)
    pair = [pin(str(siglip))]
    return Features(
        text=TextEncoding(encoder=pin(str(bert))),
        image=ImageEncoding(encoder=pin(str(resnet))),
        plus=Encoders(texts=pair, images=pair),
    )


def write_posts(folder: Path, count: int) -> pd.DataFrame:
    random, files = np.random.default_rng(0), [folder / f"{n}.jpg" for n in range(count)]
    for file in files:
        noise = random.integers(256, size=(24, 32, 3), dtype=np.uint8)
        Image.fromarray(noise).resize((320, 240)).save(file)
    texts = [" ".join(random.choice(WORDS, length)) for length in random.integers(3, 20, count)]
    return pd.DataFrame({"text": texts, "images": [[file] for file in files], "notes": ""})


def main() -> None:
    set_library_switches()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=16 if best_device().type == "cpu" else 1024)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    options = parser.parse_args()
    print(f"On {best_device()}, in {best_precision()}")
    with TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch  # converted copies of these are of no further use
        encoders, posts = (
            write_encoders(Path(scratch)),
            write_posts(Path(scratch), options.posts + WARM_UP),
        )
        for name in options.only:
            theirs, ours = ([*side, encoders] for side in JOBS[name])
            print(f"{name}: {against_plain(posts, theirs, ours)}", flush=True)


if __name__ == "__main__":
    main()
