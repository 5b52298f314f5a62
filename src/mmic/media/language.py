"""Naming a text's language: one of South Africa's 11, or "other".

Naive Bayes on runs of letters tells the 11 apart; `benchmarks/languages.py` learns its weights.
py3langid, which lacks five of them, knows the rest of the world's.
"""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import regex
from safetensors.numpy import load_file

from mmic.media.text import clean_text

ENGLISH, OTHER = "eng", "other"
NAMES = {
    "afr": "Afrikaans",
    ENGLISH: "English",
    "nbl": "isiNdebele",
    "nso": "Sepedi",
    "sot": "Sesotho",
    "ssw": "siSwati",
    "tsn": "Setswana",
    "tso": "Xitsonga",
    "ven": "Tshivenḓa",
    "xho": "isiXhosa",
    "zul": "isiZulu",
    OTHER: "another language",
}
FILE = Path(__file__).parent / "weights/languages.safetensors"
COLUMNS = 2**17
FAMILIAR = -10.3  # the mean log-probability of a text's runs, in a language that it is in
NEIGHBOURING = {"af", "zu", "xh", "st", "nso"}  # py3langid's names for any of the other ten
FOREIGN = {"sn", "sw", "pt", "fr", "es", "de", "it", "ar", "hi", "ru", "zh"}
ENGLISH_ODDS = 10  # a few English words often look a little more like another language
SAMPLE_LETTERS = 1000


def sample(text: str) -> str:
    return clean_text(regex.sub(r"[#@]\S+", " ", text[:SAMPLE_LETTERS]))


def letter_runs(words: str) -> list[int]:
    """The hash of each distinct run of three to five letters."""
    text = f" {words} "
    runs = {text[n : n + size] for size in (3, 4, 5) for n in range(len(text) - size + 1)}
    return [crc32(run.encode()) % COLUMNS for run in runs]


@lru_cache(maxsize=2**20)
def language_of(text: str) -> str:
    """Empty for a text without letters."""
    return name(sample(text), _weights())


def name(words: str, weights: np.ndarray) -> str:
    if not regex.search(r"\p{L}", words):
        return ""
    scores = weights[letter_runs(words)].mean(axis=0, dtype=np.float32)
    best, is_familiar = list(NAMES)[scores.argmax()], scores.max() > FAMILIAR
    if is_familiar and (best == ENGLISH or words.count(" ") > 5):
        return best
    probabilities = dict(_world().rank(words))
    probabilities["en"] *= ENGLISH_ODDS
    rough = max(probabilities, key=probabilities.__getitem__)
    return ENGLISH if rough == "en" else best if is_familiar or rough in NEIGHBOURING else OTHER


def language_or_english(text: str) -> str:
    """A link or a bare picture is in no language, and English models serve it as well as any."""
    return language_of(text) or ENGLISH


def is_english(text: str) -> bool:
    return language_or_english(text) == ENGLISH


@cache
def _weights() -> np.ndarray:
    return load_file(FILE)["log_probabilities"]


@cache
def _world() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(sorted({"en", *NEIGHBOURING, *FOREIGN}))
    return identifier
