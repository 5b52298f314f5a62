"""mmic beside AutoGluon, on the same Fakeddit posts and the same split."""

from collections.abc import Iterator
from pathlib import Path

from inputs import FAKEDDIT
from pipeline import PHOTO_MODELS
from product import scoring
from timing import UNTUNED, a_post, run

from mmic.files import delete, read_json
from mmic.settings import Layout
from mmic.sources.posts import read_posts
from mmic.sources.reading import read_labelled


def measure(folder: Path, python: str) -> Iterator[str]:
    posts = read_posts(folder / "fakeddit.parquet")
    files = posts["id"].map(lambda name: str(FAKEDDIT / "public_image_set" / f"{name}.jpg"))
    table = posts[["text", "label", "split"]].assign(image=files)
    table.to_csv(folder / "autogluon.csv", index=False)
    delete(folder / "autogluon")
    cost = run(folder, python, Path(__file__).with_name("run_autogluon.py"), **UNTUNED)
    theirs, raw = (
        read_json(folder / "autogluon.json"),
        read_labelled(FAKEDDIT, "fakeddit", Layout()),
    )
    pace, test = (
        theirs["seconds_a_post"],
        raw[raw["id"].isin(posts["id"][posts["split"] == "test"])],
    )
    yield (
        f"AutoGluon: {theirs['seconds']:,.0f} s and {cost.gigabytes:.1f} GB to train, "
        f"macro F1 {theirs['f1_macro']:.3f}, {pace * 1000:.0f} ms a photo"
    )
    for preset, model in PHOTO_MODELS.items():
        ours, scored = read_json(folder / f"{preset}.json"), a_post(test, scoring, folder / model)
        yield (
            f"mmic, {preset}: trains {theirs['seconds'] / ours['seconds']:.1f}× as fast, macro F1 "
            f"{ours['f1_macro']:.3f}, scores {pace / scored.seconds:.2f}× as fast ({scored})"
        )
