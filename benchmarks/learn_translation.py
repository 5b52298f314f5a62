"""Learn the maps that correct LaBSE for South Africa's languages, and write them into the package.

They learn from the Autshumato sentences that are not held out, and SIB-200's training sentences.
"""

import numpy as np
import pandas as pd
from fact_checks import DATA, translations
from safetensors.numpy import save_file
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from mmic.experiments.training import open_features
from mmic.matching.translation import FAMILIES, FILE, letter_runs
from mmic.media.text import searchable
from mmic.project import Project
from mmic.settings import LABSE, SentenceEncoding

PENALTY, RANK = 0.1, 96  # chosen by cross-validation over the sentences that it learns


def learn(rows: pd.DataFrame) -> dict:
    """`rows` have a `sentence`, a `language` and a `text`."""
    english = rows[rows["language"] == "eng"].drop_duplicates("sentence")
    featurizer = open_features(Project.find())[1]
    vectors = normalize(featurizer.texts(SentenceEncoding.of(LABSE), list(english["text"])))
    basis = np.linalg.svd(vectors, full_matrices=False)[2][:RANK]
    weights = {"basis": basis.astype(np.float16)}
    for name, (languages, _) in FAMILIES.items():
        own = rows[rows["language"].isin(languages)]
        idf = TfidfTransformer().fit(letter_runs(own["text"]) > 0).idf_
        targets = (vectors @ basis.T)[pd.Index(english["sentence"]).get_indexer(own["sentence"])]
        fit = Ridge(PENALTY, fit_intercept=False, solver="cholesky")
        mapping = fit.fit(letter_runs(own["text"], idf).astype("f4"), targets).coef_.T
        # Only the direction of what it gives counts, so a byte for each weight needs no scale.
        weights[f"{name}.map"] = (127 * mapping / abs(mapping).max()).round().astype(np.int8)
        weights[f"{name}.idf"] = idf.astype(np.float16)
    return {name: np.ascontiguousarray(array) for name, array in weights.items()}


def training_rows() -> pd.DataFrame:
    topics = pd.read_csv(DATA / "translations/topics.csv").query("split == 'train'")
    topics = topics.assign(sentence=-1 - topics["sentence"], text=topics["text"].map(searchable))
    return pd.concat([translations(held_out=False), topics[["sentence", "language", "text"]]])


if __name__ == "__main__":
    save_file(learn(training_rows()), FILE)
