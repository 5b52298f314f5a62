from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient

from mmic.errors import MmicError
from tests.making import batches, claims, encoded, flipped, photograph, write_rows

KNOWN = claims(300, 100)


@pytest.fixture(scope="module")
def model(model_folder):
    return model_folder(batches(KNOWN).assign(split="train"))


def table(rows):
    names = {0: "real", 1: "fake", None: ""}
    return write_rows(Path("posts.csv"), [row | {"label": names[row["label"]]} for row in rows])


def test_every_post_gets_a_row_and_those_that_were_learnt_are_left_out(mmic, model):
    Path("photo.png").write_bytes(encoded(photograph(0)))
    learnt = [row | {"id": f"renamed-{n}"} for n, row in enumerate(KNOWN[:5])]
    fresh = [row | {"id": old["id"]} for row, old in zip(claims(60, 1), KNOWN, strict=False)]
    hoax = {"id": "<b>", "text": "miracle secret garlic poison <b>", "image": "photo.png"}
    rows = [*learnt, *fresh, *flipped([hoax | {"label": 1}]), {"id": "new", "label": None}]
    said = mmic("evaluate", table(rows), "--model", model)

    assert "61 posts were scored" in said and "Left out 5, each because the model was" in said
    answers = pd.read_csv("reports/evaluation-posts.csv")
    assert list(answers["id"]) == [row["id"] for row in rows]
    slices = pd.read_csv("reports/evaluation-posts-slices.csv").set_index(["slice", "value"])
    whole, scored = slices.loc["all", "all"], answers.dropna(subset="probability")
    assert whole["accuracy"] == pytest.approx((scored["label"] == scored["verdict"]).mean(), 1e-3)
    assert whole["f1_macro_low"] < whole["f1_macro"] < whole["f1_macro_high"]
    assert whole["confident_errors"] == scored["confident_error"].sum() >= 1
    assert dict(slices.loc["picture"]["posts"]) == {"with": 1, "without": 60}
    page = Path("reports/evaluation-posts.html").read_text()
    assert "poison &lt;b&gt;" in page and "data:image/webp" in page

    client = MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}")
    (run,) = client.search_runs([client.get_experiment_by_name("mmic evaluation").experiment_id])
    assert run.data.metrics["f1_macro"] == whole["f1_macro"]


def test_a_table_of_training_posts_is_refused(mmic, model):
    with pytest.raises(MmicError, match="20 because the model was trained on it"):
        mmic("evaluate", table(KNOWN[:20]), "--model", model)
