"""MMiC+ beyond English, in a project that has its `features` pinned.

`topics`: trained on SIB-200's English topics, and scored on its test sentences in each language.
`forwards`: against logistic regression on runs of letters, on WhatsApp messages in Portuguese.
"""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold

from mmic.evaluation.metrics import interval, p_value, resampled_f1
from mmic.experiments.training import open_features
from mmic.inference.matcher import Matcher
from mmic.matching.groups import copy_groups
from mmic.models.base import Job
from mmic.project import Project
from mmic.sources.posts import as_posts

DATA = Path(os.environ["MMIC_REAL_DATA"])
BUDGETS, SPARED = [0, 25, 50, 100], 150


@dataclass(frozen=True)
class TopicJob(Job):
    def labels(self, posts: pd.DataFrame) -> np.ndarray:
        return posts["class"].to_numpy()


def as_local(rows: pd.DataFrame) -> pd.DataFrame:
    decoded = Matcher(None).decode(as_posts(rows).assign(source="", local=True, split="train"))
    return decoded.posts.assign(group=copy_groups(decoded.posts, decoded.pictures))


def answers(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    encoders, featurizer = open_features(Project.find())
    job = TopicJob("mmic+", train, encoders, {}, classes=train["class"].max() + 1)
    return job.fit(featurizer)[0].probabilities(test, featurizer).argmax(1)


def topics() -> None:
    """Labels in a language are for sentences whose English is not trained on."""
    rows = pd.read_csv(DATA / "translations/topics.csv")
    posts = as_local(rows[["text"]]).assign(group=rows["sentence"], language=rows["language"])
    posts["class"], is_test = pd.factorize(rows["topic"])[0], rows["split"] == "test"
    spared = rows["sentence"][~is_test].drop_duplicates().sample(frac=1, random_state=0)[:SPARED]
    english, test = posts[(posts["language"] == "eng") & ~is_test], posts[is_test]
    right = pd.Series(answers(english, test) == test["class"], test.index)
    scores = right.groupby(test["language"]).mean()
    print(scores.round(3).to_dict(), "others:", scores.drop("eng").mean().round(3), flush=True)
    english, curve = english[~english["group"].isin(spared)], {}
    for language, own in test[test["language"] != "eng"].groupby("language"):
        for budget in BUDGETS:
            added = posts[(posts["language"] == language) & posts["group"].isin(spared[:budget])]
            found = answers(pd.concat([english, added]), own)
            curve[language, budget] = (found == own["class"]).mean()
    table = pd.Series(curve).unstack(0)
    print(table.assign(mean=table.mean(axis=1)).round(3).to_string())


def forwards() -> None:
    rows = pd.read_csv(DATA / "forwards/forwards.csv")
    posts = as_local(rows[["text"]])
    posts["class"], found = (rows["label"] == "misinformation").astype(int), []
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=0)
    balanced = LogisticRegression(class_weight="balanced")
    for train, test in folds.split(posts, posts["class"], posts["group"]):
        train, test = posts.iloc[train], posts.iloc[test]
        runs = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2)
        rival = GridSearchCV(balanced, {"alpha": [0.01, 0.1, 1]}, scoring="f1_macro", cv=3)
        rival.fit(runs.fit_transform(train["text"]), train["class"])
        for model, predicted in {
            "MMiC+": answers(train, test),
            "LR": rival.predict(runs.transform(test["text"])),
        }.items():
            found.append(test.assign(label=test["class"], predicted=predicted, model=model))
    both = pd.concat(found).assign(repeat=0, classes=2)
    for model, own in both.groupby("model"):
        print(model, round(f1_score(own["label"], own["predicted"], average="macro"), 3))
    draws = resampled_f1(both, "macro", np.ones(2, bool), 2000)
    gain = draws["MMiC+"] - draws["LR"]
    print(f"{posts['group'].nunique()} groups; difference {interval(gain)}, p {p_value(gain):.4f}")


if __name__ == "__main__":
    {"topics": topics, "forwards": forwards}[sys.argv[1]]()
