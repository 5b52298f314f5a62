"""A generated table at a tenth of Fakeddit's size and at all of it, as far as the feature store."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import plain
from PIL import Image
from pipeline import set_params
from timing import run
from transformers import AutoTokenizer, BertConfig, BertModel

SIZES = [56_400, 564_000]
PICTURES = 1000


def write_table(folder: Path, rows: int) -> None:
    """Titles of 4 to 12 made-up words, of Zipf frequency. One in twenty is a copy."""
    random = np.random.default_rng(0)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    words = np.array(["".join(random.choice(letters, n)) for n in random.integers(3, 9, 30_000)])
    frequency = 1 / np.arange(10, len(words) + 10)
    drawn = random.choice(len(words), (rows, 12), p=frequency / frequency.sum())
    texts = [" ".join(words[row[: 4 + n % 9]]) for n, row in enumerate(drawn)]
    texts[::20] = texts[1::20]
    for number in range(PICTURES):
        noise = random.integers(256, size=(24, 32, 3), dtype=np.uint8)
        Image.fromarray(noise).save(folder / f"{number}.png")
    images = [f"{n}.png" if n < PICTURES else "" for n in range(rows)]
    labels = random.choice(["misinformation", "not misinformation", ""], rows, p=[0.4, 0.55, 0.05])
    table = pd.DataFrame({"id": range(rows), "text": texts, "image": images, "label": labels})
    table.to_csv(folder / "posts.csv", index=False)


def write_encoder(folder: Path) -> None:
    """BERT's tokenizer and width without its layers, whose cost is the same for every post."""
    plain.load(plain.ENCODERS.text.encoder, AutoTokenizer).save_pretrained(folder)
    BertModel(BertConfig(num_hidden_layers=0)).save_pretrained(folder)


def measure() -> Iterator[str]:
    for rows in SIZES:
        with TemporaryDirectory() as scratch:
            folder, project = Path(scratch), Path(scratch, "project")
            write_table(folder, rows)
            write_encoder(folder / "encoder")
            run(folder, "mmic", "init", project)
            only_bert = {"train": {"models": ["bert"]}, "study": {"models": []}}
            text = {"encoder": str(folder / "encoder")}
            set_params(project, only_bert | {"features": {"text": text}})
            add = run(project, "mmic", "add", "table", "../posts.csv", "--non-local")
            cost = run(project, "dvc", "repro", "features")
            yield f"{rows:,} rows: mmic add {add}; dvc repro features {cost.by_stage()}"
