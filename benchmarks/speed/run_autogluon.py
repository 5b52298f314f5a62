"""Train and score AutoGluon on autogluon.csv. This runs in AutoGluon's own environment."""

import json
import time
from pathlib import Path

SETTINGS = {
    "model.names": ["hf_text", "timm_image", "fusion_mlp"],
    "model.hf_text.checkpoint_name": "google-bert/bert-base-uncased",
    "model.hf_text.text_trivial_aug_maxscale": 0,  # would download NLTK's data while it trains
    "model.timm_image.checkpoint_name": "resnet50.a1_in1k",
    "optim.max_epochs": 3,
}


def main() -> None:
    start = time.perf_counter()  # importing counts, as it does for mmic
    import pandas as pd
    from autogluon.multimodal import MultiModalPredictor
    from sklearn.metrics import f1_score

    posts = pd.read_csv("autogluon.csv", keep_default_na=False)
    parts = {name: part.drop(columns="split") for name, part in posts.groupby("split")}
    predictor = MultiModalPredictor("label", "binary", path="autogluon")
    predictor.fit(
        parts["train"],
        tuning_data=parts["validation"],
        hyperparameters=SETTINGS,
        column_types={"text": "text", "image": "image_path"},
    )
    trained = time.perf_counter()
    labels = predictor.predict(parts["test"].drop(columns="label"))
    results = {
        "seconds": trained - start,
        "seconds_a_post": (time.perf_counter() - trained) / len(labels),
        "f1_macro": f1_score(parts["test"]["label"], labels, average="macro"),
    }
    Path("autogluon.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main()
