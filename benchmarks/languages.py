"""Naming languages, and reading them in pictures. `learn` writes the package's weights.

`name` scores each sentence with weights that were learnt from none of its translations.
"""

import os
import sys
from difflib import ndiff
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont
from safetensors.numpy import save_file

from mmic.media import language
from mmic.media.ocr import read_text

DATA = Path(os.environ["MMIC_REAL_DATA"])
SMOOTHING, FOLDS, FEWEST_WORDS = 0.1, 5, 8
MARKED = "[ḓḽṋṱṅḒḼṊṰṄ]"


def table(path: str) -> pd.DataFrame:
    rows = pd.read_csv(DATA / path, keep_default_na=False)
    return rows.assign(words=rows["text"].map(language.sample))


def fit(*tables: pd.DataFrame) -> np.ndarray:
    rows, counts = pd.concat(tables), np.full((language.COLUMNS, 11), SMOOTHING)
    for code, words in rows.groupby(rows["language"].str.lower())["words"]:
        runs = list(chain.from_iterable(map(language.letter_runs, words)))
        counts[:, list(language.NAMES).index(code)] += np.bincount(runs, None, language.COLUMNS)
    return np.log(counts / counts.sum(axis=0)).astype(np.float16)


def learn() -> None:
    topics = table("translations/topics.csv").query("split == 'train'")
    save_file(
        {"log_probabilities": fit(table("translations/sentences.csv"), topics)}, language.FILE
    )


def name() -> None:
    sentences, articles = table("translations/sentences.csv"), table("languages.csv")
    topics = table("translations/topics.csv").query("split == 'train'")
    long = sentences[sentences["text"].str.split().str.len() >= FEWEST_WORDS]

    def right(rows: pd.DataFrame, weights: np.ndarray) -> pd.Series:
        return rows["words"].apply(language.name, weights=weights) == rows["language"]

    folds = pd.concat(
        right(rows, fit(sentences[sentences["sentence"] % FOLDS != fold], topics))
        for fold, rows in long.groupby(long["sentence"] % FOLDS)
    )
    found = {"other sentences": folds, "none of the file": right(long, fit(topics, articles))}
    scores = pd.DataFrame(found)
    print(scores.groupby(long["language"]).mean().T.assign(all=scores.mean()).round(3).to_string())
    others = {"languages.csv": articles["language"].str.lower(), "forwards/forwards.csv": "other"}
    for path, truth in (others | {"screenshot-text.csv": "eng"}).items():
        texts = table(path)["text"]
        is_long = texts.str.split().str.len() >= FEWEST_WORDS
        print(path, round((texts.map(language.language_of) == truth)[is_long].mean(), 3))


def read() -> None:
    """Ten sentences in each language, drawn in DejaVu Sans at a phone's size."""
    font, rows = ImageFont.truetype("DejaVuSans.ttf", 30), table("translations/sentences.csv")
    rows = rows[rows["text"].str.len().between(60, 160)]
    rows = rows[(rows["language"] != "ven") | rows["text"].str.contains(MARKED)]
    rows = rows.groupby("language").sample(10, random_state=0)

    def seen(text: str) -> str:
        picture = Image.new("RGB", (900, 300), "white")
        lines = pd.Series([text]).str.wrap(45, break_on_hyphens=False)[0]
        ImageDraw.Draw(picture).multiline_text((30, 30), lines, "black", font, spacing=14)
        return " ".join(read_text(picture).split())

    rows = rows.assign(seen=rows["text"].map(seen), length=rows["text"].str.len())
    rows["errors"] = [
        sum(c[0] == "-" for c in ndiff(a, b)) for a, b in rows[["text", "seen"]].to_numpy()
    ]
    sums = rows.groupby("language")[["errors", "length"]].sum()
    print(
        "Share of characters lost or misread:", (sums["errors"] / sums["length"]).round(4).to_dict()
    )
    print(
        "Tshivenḓa's marks drawn and read:",
        *(rows[c].str.count(MARKED).sum() for c in ("text", "seen")),
    )


if __name__ == "__main__":
    {"learn": learn, "name": name, "read": read}[sys.argv[1]]()
