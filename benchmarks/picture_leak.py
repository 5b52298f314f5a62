"""Does a picture's size or file format reach ResNet's features?

Each of Fakeddit's wide pictures is encoded as it is, as the 320-pixel JPEG that Reddit serves for
the other classes, and as a 320-pixel PNG. A probe then tries to tell the forms apart on pictures
that it has not seen. An AUC of 0.5 means that it cannot. Needs MMIC_REAL_DATA.
"""

import io
import os
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mmic.features.featurizer import Featurizer
from mmic.features.precision import best_precision
from mmic.media.images import load_picture
from mmic.settings import ImageEncoding, Layout
from mmic.sources.reading import read_labelled

PICTURES = 60


def preview(data: bytes, format: str) -> bytes:
    picture, file = load_picture(data), io.BytesIO()
    size = (320, round(picture.height * 320 / picture.width))
    picture.resize(size, Image.Resampling.LANCZOS).save(file, format, quality=85)
    return file.getvalue()


def told_apart(first: np.ndarray, second: np.ndarray) -> float:
    forms, pictures = np.repeat([0, 1], len(first)), np.tile(range(len(first)), 2)
    probe = make_pipeline(StandardScaler(), LogisticRegression(C=0.01))
    scores = cross_val_predict(
        probe,
        np.vstack([first, second]),
        forms,
        groups=pictures,
        cv=GroupKFold(5),
        method="decision_function",
    )
    return roc_auc_score(forms, scores)


def main() -> None:
    posts = read_labelled(Path(os.environ["MMIC_REAL_DATA"], "fakeddit"), "fakeddit", Layout())
    files = (paths[0].read_bytes() for paths in posts.loc[posts["label_6"] == 4, "images"])
    wide = [data for data in files if load_picture(data).width > 400][:PICTURES]
    forms = wide + [preview(data, format) for format in ("JPEG", "PNG") for data in wide]
    featurizer = Featurizer(lambda key: forms[int(key)], best_precision())
    for spec in (ImageEncoding(common_width=None), ImageEncoding()):
        vectors = featurizer.pictures(spec, [[str(n)] for n in range(len(forms))])
        original, jpeg, png = np.split(vectors, 3)
        size, format = told_apart(original, jpeg), told_apart(png, jpeg)
        print(f"common_width {spec.common_width}: size AUC {size:.2f}, format AUC {format:.2f}")


if __name__ == "__main__":
    main()
