import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from mmic.evaluation.metrics import interval, measure, p_value, resampled_f1
from mmic.experiments.training import choose_candidate
from mmic.models.info import ModelInfo, Validation


@given(st.lists(st.tuples(st.integers(0, 1), st.floats(0.01, 0.99))))
def test_the_metrics_are_scikit_learns(rows):
    labels, chance = map(np.array, zip((0, 0.3), (1, 0.8), *rows, strict=True))
    guesses = chance > 0.5
    expected = {
        "accuracy": metrics.accuracy_score(labels, guesses),
        "precision": metrics.precision_score(labels, guesses),
        "recall": metrics.recall_score(labels, guesses),
        "f1": metrics.f1_score(labels, guesses),
        "f1_macro": metrics.f1_score(labels, guesses, average="macro"),
        "f1_weighted": metrics.f1_score(labels, guesses, average="weighted"),
    }
    found = measure(labels, np.column_stack([1 - chance, chance]))
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_what_one_class_cannot_show_is_absent():
    assert not {"auroc", "f1_macro"} & set(measure(np.array([1, 1]), np.full((2, 2), 0.5)))


def test_the_candidate_is_the_best_mmic_on_validation_posts():
    def info(model, score):
        validation = Validation(target={"f1_macro": score}, sources={})
        return ModelInfo.model_construct(model=model, setting="local", validation=validation)

    runs = {"a": info("mmic", 0.7), "b": info("mmic", 0.8), "c": info("bert", 0.9)}
    assert choose_candidate(runs) == "b"


def draws(copies=1, **wrong):
    """For models that are each wrong on their first so many of 200 groups."""
    rows = [
        {"model": model, "group": n, "label": n % 2, "predicted": (n + (n < errors)) % 2}
        for model, errors in wrong.items()
        for n in list(range(200)) * copies
    ]
    return resampled_f1(
        pd.DataFrame(rows).assign(repeat=0, classes=2), "macro", np.ones(2, bool), 1000
    )


def test_a_paired_test_sees_a_steady_gain_but_not_a_lucky_one():
    scores = draws(best=40, near=41, worse=50)
    assert interval(scores["best"])[0] < scores["worse"].mean()  # unpaired, it could be luck
    assert p_value(scores["best"] - scores["worse"]) < 0.01
    assert p_value(scores["best"] - scores["near"]) > 0.3


def test_copies_do_not_narrow_an_interval():
    assert interval(draws(5, model=40)["model"]) == pytest.approx(
        interval(draws(model=40)["model"])
    )
