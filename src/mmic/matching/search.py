"""Searching claims by their words and their meaning, within English and across languages.

Each step adds up a few measures with weights that `benchmarks/learn_search.py` has learnt.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from mmic.features.featurizer import Featurizer
from mmic.features.reranker import relevance
from mmic.matching.claims import conflict, sentences
from mmic.matching.translation import corrected
from mmic.matching.words import WordIndex, spelling_similarity
from mmic.settings import Search, SentenceEncoding

WEIGHTS = Path(__file__).parent / "weights/search.json"
CANDIDATES = 15  # from each of words and meaning
RERANKED = 6
LONG = 70  # words; each sentence of a longer text is also searched alone
MOST_PASSAGES, FEWEST_WORDS = 60, 5


class Hit(NamedTuple):
    place: int
    score: float  # above a half, it is the same claim unless there is a conflict
    conflict: str


@cache
def weights() -> dict[str, dict[str, float]]:
    return dict(json.loads(WEIGHTS.read_text()))


def weighed(measures: pd.DataFrame, step: dict[str, float]) -> pd.Series:
    names = [name for name in step if name != "bias"]
    return measures[names] @ pd.Series(step)[names] + step["bias"]


def encodings(settings: Search) -> tuple[SentenceEncoding, SentenceEncoding]:
    """Within English, and across languages."""
    return SentenceEncoding(encoder=settings.encoder), SentenceEncoding.of(settings.multilingual)


def passages(text: str) -> list[str]:
    parts = sentences(text) if len(text.split()) > LONG else []
    return list(dict.fromkeys([text, *(p for p in parts if len(p.split()) >= FEWEST_WORDS)]))[
        :MOST_PASSAGES
    ]


@dataclass
class Index:
    """`claims` has each one's `claim`, `heading`, `summary` and whether it `is_english`."""

    claims: pd.DataFrame
    settings: Search
    featurizer: Featurizer  # it stores the claims' vectors, and never a query's

    @cached_property
    def words(self) -> WordIndex:
        return WordIndex(list(self.claims["heading"] + " " + self.claims["summary"]))

    @cached_property
    def english_vectors(self) -> np.ndarray:
        return self.encode(self.featurizer, list(self.claims["heading"]), across=False)

    @cached_property
    def multilingual_vectors(self) -> np.ndarray:
        return self.encode(self.featurizer, list(self.claims["claim"]), across=True)

    def store(self, directory: Path) -> int:
        """Save the claims' vectors in `directory`, and prune the others from it.

        Returns:
            The number of claims that had to be encoded.
        """
        reader = self.featurizer
        writer = Featurizer(reader.read, reader.precision, directory, reader.read_from)
        encoded_count = 0
        for spec, column in zip(encodings(self.settings), ["heading", "claim"], strict=True):
            texts = pd.DataFrame({"text": self.claims[column], "image_text": ""})
            for shard in writer.shards(spec, texts, 1):
                writer.store(shard)
                encoded_count = max(encoded_count, len(shard.inputs))
        writer.tidy(delete_other_stores=True)
        if reader.cache != directory:
            reader.clear_cache()  # what searches had cached there is now in `directory`
        return encoded_count

    def search(self, texts: Sequence[str], english: Sequence[bool], most: int) -> list[list[Hit]]:
        """The best claims for each text."""
        queries = [passages(text) for text in texts]
        found: list[list[pd.DataFrame]] = [[] for _ in texts]
        is_english = self.claims["is_english"].to_numpy(bool)
        within = [n for n in range(len(texts)) if english[n] and is_english.any()]
        across = [n for n in range(len(texts)) if not (english[n] and is_english.all())]
        for n, vectors in self._queried(queries, within, across=False):
            measures = self.english_measures(queries[n], vectors, is_english)
            found[n].append(self._scored(self.reranked(measures, weights()["first"]), "english"))
        for n, vectors in self._queried(queries, across, across=True):
            measures = self.multilingual_measures(queries[n], vectors, ~(is_english & english[n]))
            found[n].append(self._scored(measures, "multilingual"))
        return [self._hits(text, tables, most) for text, tables in zip(texts, found, strict=True)]

    def english_measures(
        self, parts: list[str], vectors: np.ndarray, among: np.ndarray
    ) -> pd.DataFrame:
        bm25 = np.stack([self.words.scores(part) for part in parts])
        pairs = self._pairs(parts, among, bm25=bm25, meaning=vectors @ self.english_vectors.T)
        share, texts = self.words.share_in, pairs["passage"]
        return pairs.assign(
            spelling=spelling_similarity(list(texts), list(pairs["heading"])),
            claim_share=list(map(share, pairs["claim"], texts)),
            post_share=list(map(share, texts, pairs["heading"] + " " + pairs["summary"])),
        )

    def reranked(
        self, measures: pd.DataFrame, first: dict[str, float], most: int = RERANKED
    ) -> pd.DataFrame:
        best = measures.loc[weighed(measures, first).nlargest(most).index]
        pair = list(best["passage"]), list(best["heading"])
        return best.assign(reranker=relevance(self.settings.reranker, *pair))

    def multilingual_measures(
        self, parts: list[str], vectors: np.ndarray, among: np.ndarray
    ) -> pd.DataFrame:
        pairs = self._pairs(parts, among, meaning=vectors @ self.multilingual_vectors.T)
        return pairs.assign(
            spelling=spelling_similarity(list(pairs["passage"]), list(pairs["claim"]))
        )

    def _pairs(self, parts: list[str], among: np.ndarray, **scores: np.ndarray) -> pd.DataFrame:
        """The best claims by each score, each with the passage that is nearest in meaning."""
        allowed = np.flatnonzero(among)
        count = min(CANDIDATES, len(allowed))
        best = [
            np.argpartition(-s.max(axis=0)[allowed], count - 1)[:count] for s in scores.values()
        ]
        places = allowed[np.unique(best)]
        part = scores["meaning"][:, places].argmax(axis=0)
        measures = {name: score[part, places] for name, score in scores.items()}
        return (
            self.claims.iloc[places]
            .set_axis(places)
            .assign(passage=np.array(parts, object)[part], **measures)
        )

    def _scored(self, measures: pd.DataFrame, step: str) -> pd.DataFrame:
        return measures.assign(score=expit(weighed(measures, weights()[step])), step=step)

    def _hits(self, text: str, tables: list[pd.DataFrame], most: int) -> list[Hit]:
        best = pd.concat(tables).nlargest(most, "score")
        return [
            Hit(
                place,
                row["score"],
                conflict(
                    _around(row["passage"], text),
                    row["claim"],
                    row["heading"],
                    row["step"] == "english",
                ),
            )
            for place, row in zip(best.index, best.to_dict("records"), strict=True)
        ]

    def _queried(
        self, queries: list[list[str]], wanted: list[int], across: bool
    ) -> list[tuple[int, np.ndarray]]:
        if not wanted:
            return []
        scratch = Featurizer(self.featurizer.read, self.featurizer.precision)
        vectors = self.encode(scratch, [part for n in wanted for part in queries[n]], across)
        ends = np.cumsum([len(queries[n]) for n in wanted])
        return list(zip(wanted, np.split(vectors, ends[:-1]), strict=True))

    def encode(self, featurizer: Featurizer, texts: list[str], across: bool) -> np.ndarray:
        spec = encodings(self.settings)[across]
        return corrected(spec, texts, featurizer.texts(spec, texts))


def _around(passage: str, text: str) -> str:
    """With its neighbours, where a denial of it would stand."""
    parts = sentences(text)
    place = parts.index(passage) if passage in parts else None
    return text if place is None else " ".join(parts[max(place - 1, 0) : place + 2])
