"""Learn the weights that join search's measures, and write them into the package.

They come from the `train` tweets and from translations. The point from which a match is the same
claim is set on the `train` and `validation` tweets. Nothing here reads a `test` tweet.
"""

import numpy as np
import pandas as pd
from fact_checks import open_index, translations, tweets, with_sentences
from scipy.optimize import minimize
from scipy.special import logsumexp

from mmic.files import write_json
from mmic.matching.claims import conflict
from mmic.matching.search import RERANKED, WEIGHTS, Index, passages, weighed

FIRST = ["bm25", "meaning", "spelling", "claim_share", "post_share"]
# Of posts whose own claim is absent. Across languages, fewer conflicts can be seen.
WRONGLY_SAME = {True: 0.045, False: 0.02}
PENALTY = 1e-4

Lists = list[pd.DataFrame]  # each post's candidates, with whether each `is_own`


def fit(lists: Lists, names: list[str]) -> dict[str, float]:
    """A softmax over each post's candidates, in which its own fact-check should come first."""
    usable = [each for each in lists if each["is_own"].any()]
    shape = len(usable), max(map(len, usable))
    measures, present, own = np.zeros((*shape, len(names))), np.zeros(shape), np.zeros(shape)
    for n, each in enumerate(usable):
        measures[n, : len(each)], present[n, : len(each)] = each[names], 1
        own[n, : len(each)] = each["is_own"]

    def loss(weights: np.ndarray) -> float:
        scores = measures @ weights
        surprise = logsumexp(scores, 1, present) - logsumexp(scores, 1, own)
        return surprise.mean() + PENALTY * weights @ weights

    found = minimize(loss, np.zeros(len(names))).x.round(3)
    return dict(zip(names, found.tolist(), strict=True)) | {"bias": 0}


def with_bias(lists: Lists, step: dict[str, float], same_language: bool) -> dict[str, float]:
    """Set so that few posts have another claim above zero that no conflict sets apart."""

    def best_other(each: pd.DataFrame) -> float:
        texts = each[["passage", "claim", "heading"]].to_numpy()
        agrees = np.array([not conflict(*row, same_language) for row in texts])
        return max(weighed(each, step)[~each["is_own"] & agrees], default=-np.inf)

    bar = np.quantile(np.nan_to_num(list(map(best_other, lists))), 1 - WRONGLY_SAME[same_language])
    return step | {"bias": -round(float(bar), 3)}


def english_lists(index: Index, texts: pd.Series, own: pd.Series) -> Lists:
    everything, lists = np.ones(len(index.claims), bool), []
    for parts, places in zip(map(passages, texts), own, strict=True):
        vectors = index.encode(index.featurizer, parts, across=False)
        found = index.english_measures(parts, vectors, everything)
        lists.append(found.assign(is_own=found.index.isin(places)))
    return lists


def multilingual_lists(index: Index) -> Lists:
    """Another translator's English stands for a claim, which is seldom a word-for-word original."""
    rows = translations(held_out=False)
    english = rows[rows["language"] == "eng"].groupby("sentence")["text"].last()
    index = with_sentences(index, english)
    queries = rows[~rows["language"].isin(["eng", "tso", "ven"]) & (rows["sentence"] % 2 == 0)]
    queries = queries.drop_duplicates(["sentence", "language"])
    vectors = index.encode(index.featurizer, list(queries["text"]), across=True)
    everything, lists = np.ones(len(index.claims), bool), []
    for (sentence, text), vector in zip(queries[["sentence", "text"]].values, vectors, strict=True):
        found = index.multilingual_measures([text], vector[None], everything)
        lists.append(found.assign(is_own=found["sentence"] == sentence))
    return lists


def main() -> None:
    index = open_index()
    posts = tweets(index, "train", "validation")
    is_train = (posts["split"] == "train").to_numpy()
    lists = english_lists(
        index, posts["text"].where(posts.index % 2 == 1, posts["unsigned"]), posts["own"]
    )
    first = fit([each for each, train in zip(lists, is_train, strict=True) if train], FIRST)
    lists = [index.reranked(each, first, RERANKED + 1) for each in lists]
    training = [each for each, train in zip(lists, is_train, strict=True) if train]
    english = with_bias(lists, fit(training, [*FIRST, "reranker"]), same_language=True)
    across = multilingual_lists(index)
    multilingual = with_bias(across, fit(across, ["meaning", "spelling"]), same_language=False)
    write_json(WEIGHTS, {"first": first, "english": english, "multilingual": multilingual})


if __name__ == "__main__":
    main()
