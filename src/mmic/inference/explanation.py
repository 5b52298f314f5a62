"""Why a post got its score, found by scoring it again with something left out."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import regex
from scipy.special import logit
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from mmic.features.featurizer import Featurizer
from mmic.inference.detector import Detector
from mmic.media.messages import messages, substance
from mmic.media.text import URL, clean_text
from mmic.models.parts import letter_scores
from mmic.models.plus import PlusModel
from mmic.models.registry import family
from mmic.settings import ImageEncoding
from mmic.sources.posts import column_of_lists

EFFECTS = ["text_effect", "picture_effect", "image_text_effect"]
WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}'’]*")
TRIALS = 12  # in each of two rounds; a trial costs as much as scoring the text
KEY_WORDS = 5
EXPLAINED_LENGTH = 3000


def part_effects(detector: Detector, posts: pd.DataFrame, featurizer: Featurizer) -> pd.DataFrame:
    """Shapley values that add up to the probability less a half.

    Leaving out one part at a time would credit neither of two parts that say the same.
    """
    used = _used_parts(detector, posts)
    values = {}
    for kept in product([False, True], repeat=len(EFFECTS)):
        values[kept] = np.full(len(posts), 0.5)
        # Each post is scored once for each set of the parts that it has.
        if any(kept) and (rows := used[:, kept].all(axis=1)).any():
            variant = _keeping(posts[rows], np.array(kept) | ~used[rows])
            values[kept][rows] = detector.probabilities(variant, featurizer)
    effects, orders = np.zeros(used.shape), list(permutations(range(len(EFFECTS))))
    for post, has in enumerate(used.tolist()):
        for order in orders:
            so_far = [False] * len(EFFECTS)
            for part in order:
                before, so_far[part] = values[tuple(so_far)][post], has[part]
                effects[post, part] += values[tuple(so_far)][post] - before
    return pd.DataFrame(effects / len(orders), posts.index, EFFECTS)


def _used_parts(detector: Detector, posts: pd.DataFrame) -> np.ndarray:
    reads = family(detector.info.model).reads_screenshots
    sees = any(isinstance(spec, ImageEncoding) for spec in detector.model.encoders)
    shown = (posts["image_text"] != "") & reads
    is_note = posts["text"].map(clean_text).map(substance) == 0
    pictured = posts["photos" if reads else "images"].map(len) > 0
    return np.column_stack([(posts["text"] != "") & ~(shown & is_note), pictured & sees, shown])


def _keeping(posts: pd.DataFrame, kept: np.ndarray) -> pd.DataFrame:
    def pictures(column: str) -> pd.Series:
        pairs = zip(posts[column], kept[:, 1], strict=True)
        return column_of_lists((keys if keep else [] for keys, keep in pairs), posts.index)

    return posts.assign(
        text=posts["text"].where(kept[:, 0], ""),
        image_text=posts["image_text"].where(kept[:, 2], ""),
        images=pictures("images"),
        photos=pictures("photos"),
    )


def key_words(detector: Detector, post: pd.DataFrame, featurizer: Featurizer) -> list[str]:
    """The words whose removal most weakens the label of a table's one post, strongest first.

    A model that reads letters is asked through those alone, which needs no encoder for each word.
    """
    reads = family(detector.info.model).reads_screenshots
    text = (messages(post)[0] if reads else post["text"].iloc[0])[:EXPLAINED_LENGTH]
    whole, post = post, post.assign(text=text, image_text="")
    found = (word.lower() for word in WORD.findall(URL.sub(" ", text)))
    words = np.array([word for word in dict.fromkeys(found) if word not in ENGLISH_STOP_WORDS])
    if isinstance(model := detector.model, PlusModel) and (letters := model.letters_for(whole)):
        odds = np.diff(letter_scores(letters, _without(post, list(words[:, None]))))[:, 0]
        effects = (odds[0] - odds[1:]) * np.sign(detector.probabilities(whole, featurizer) - 0.5)
    else:
        if len(words) > TRIALS:  # first find the stretches that matter
            stretches = np.array_split(words, min(TRIALS, len(words) // 3))
            order = np.argsort(-weakening(detector, post, stretches, featurizer))
            words = np.concatenate([stretches[n] for n in order])[:TRIALS]
        effects = weakening(detector, post, list(words[:, None]), featurizer)
    return [str(words[n]) for n in np.argsort(-effects)[:KEY_WORDS] if effects[n] > 0]


def weakening(
    detector: Detector, post: pd.DataFrame, removals: list[np.ndarray], featurizer: Featurizer
) -> np.ndarray:
    """How far the log-odds of the post's label fall without each set of words."""
    chances = detector.probabilities(_without(post, removals), featurizer)
    odds = logit(chances.clip(1e-12, 1 - 1e-12))
    return np.asarray((odds[0] - odds[1:]) * np.sign(odds[0]))


def _without(post: pd.DataFrame, removals: list[np.ndarray]) -> pd.DataFrame:
    """The post as it is, and then without each set of words."""

    def without(words: set[str]) -> str:
        return WORD.sub(lambda w: "" if w[0].lower() in words else w[0], text)

    text = post["text"].iloc[0]
    texts = [text, *(without(set(words)) for words in removals)]
    return post.iloc[[0] * len(texts)].reset_index(drop=True).assign(text=texts)
