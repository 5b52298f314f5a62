"""How well search finds the same claim, beside its baselines, and how long it takes."""

import argparse
import resource
import time

import numpy as np
import pandas as pd
from fact_checks import open_index, translations, tweets, with_sentences
from sklearn.preprocessing import normalize

from mmic.inference.evidence import SAME_CLAIM, find_evidence
from mmic.matching.search import Index, encodings
from mmic.media.language import is_english


def average_precision(ranked: list[int], own: set[int]) -> float:
    hits = np.isin(ranked[:5], list(own))
    return float((hits * hits.cumsum() / np.arange(1, len(hits) + 1)).sum() / len(own))


def search(index: Index, texts: pd.Series, most: int) -> list:
    return index.search(list(texts), list(map(is_english, texts)), most)


def english(index: Index, split: str) -> None:
    """Without its own fact-checks, a post is judged by the candidates that are left."""
    posts, rows = tweets(index, split), {}
    for form in ("text", "unsigned"):
        vectors = index.encode(index.featurizer, list(posts[form]), across=False)
        baselines = {
            "BM25": np.stack([index.words.scores(text) for text in posts[form]]),
            "meaning alone": vectors @ index.english_vectors.T,
        }
        for name, scores in baselines.items():
            ranked = np.argsort(-scores)[:, :5].tolist()
            rows[name, form] = {
                "MAP@5": np.mean(list(map(average_precision, ranked, posts["own"])))
            }
        figures = []
        for hits, own in zip(search(index, posts[form], 10), posts["own"], strict=True):
            same = {hit.place for hit in hits if hit.score >= SAME_CLAIM and not hit.conflict}
            precision = average_precision([hit.place for hit in hits], own)
            figures.append([precision, bool(same & own), bool(same - own)])
        names = ["MAP@5", "rightly the same", "wrongly the same"]
        rows["mmic", form] = dict(zip(names, np.mean(figures, axis=0), strict=True))
    print(pd.DataFrame(rows).T.round(3).to_string(na_rep=""))


def languages(index: Index) -> None:
    """Each held-out sentence looks for its English original among them and all the fact-checks."""
    rows = translations(held_out=True).drop_duplicates(["sentence", "language"])
    index = with_sentences(index, rows[rows["language"] == "eng"].set_index("sentence")["text"])
    rows, numbers = rows[rows["language"] != "eng"], index.claims["sentence"].to_numpy()
    spec = encodings(index.settings)[1]
    plain = [
        normalize(index.featurizer.texts(spec, list(texts)))
        for texts in (rows["text"], index.claims["claim"])
    ]
    best = [hits[0] for hits in search(index, rows["text"], 1)]
    is_first = numbers[[hit.place for hit in best]] == rows["sentence"]
    results = {
        "LaBSE alone": numbers[(plain[0] @ plain[1].T).argmax(axis=1)] == rows["sentence"],
        "mmic": is_first,
        "and the same": is_first
        & np.array([h.score >= SAME_CLAIM and not h.conflict for h in best]),
    }
    print(pd.DataFrame(results).groupby(rows["language"]).mean().round(3).to_string())


def timing(index: Index, times: int) -> None:
    """Ten times as many are the same ones again, which costs search as much as others would."""
    texts = tweets(index, "validation")["unsigned"][:51]
    claims = pd.concat([index.claims] * times, ignore_index=True)
    larger, seconds = Index(claims, index.settings, index.featurizer), []
    for text in texts:
        start = time.perf_counter()
        find_evidence(pd.DataFrame({"text": [text], "image_text": ""}), larger, [[]])
        seconds.append(time.perf_counter() - start)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{len(claims):,} fact-checks: {seconds[0]:.0f} s for the first post, then a median of "
        f"{np.median(seconds[1:]):.2f} s, in {gigabytes:.1f} GB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["validation", "test", "languages", "time", "time-tenfold"])
    match part := parser.parse_args().part:
        case "languages":
            languages(open_index())
        case "time" | "time-tenfold":
            timing(open_index(), 1 if part == "time" else 10)
        case _:
            english(open_index(), part)
