"""Do altered copies find the complaint that was ruled on, and do other complaints find none?

Run it in a project with local posts, after `dvc repro split`. It alters 200 of their pictures.
"""

import io
import random
from dataclasses import replace

import pandas as pd
from PIL import Image

from mmic.dataset.demo.drawing import screenshot
from mmic.inference.rulings import ruled_complaints
from mmic.matching.rulings import ScannedPosts, find_rulings
from mmic.matching.scan import scan_pictures, with_usable_pictures
from mmic.media.images import load_picture
from mmic.project import Project
from mmic.sources.attachments import key_attachments
from mmic.sources.posts import as_posts, picture_keys, read_posts

COPIES = 200


def altered(post: pd.Series, data: bytes, seed: int) -> tuple[str, bytes]:
    """A screenshot is drawn again in another app, or cropped; a photograph is cropped."""
    chance, file = random.Random(seed), io.BytesIO()
    kind = "cropped" if len(post["photos"]) else ["re-drawn", "cropped", "reworded"][seed % 3]
    words = post["image_text"].split()
    if kind == "reworded":  # one word in eight goes, and a plea is added
        words = [word for n, word in enumerate(words, seed) if n % 8] + ["Share", "widely!"]
    picture = load_picture(data) if kind == "cropped" else screenshot(" ".join(words), seed, 560)
    most = 0.15 if len(post["photos"]) else 0.1 if kind == "cropped" else 0.04
    left, top, right, bottom = (chance.uniform(0, most) for _ in range(4))
    width, height = picture.size
    picture = picture.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))
    size = [round(side * 0.8) for side in picture.size]
    picture.resize(size, Image.Resampling.LANCZOS).save(file, "JPEG", quality=45)
    return kind, file.getvalue()


def main() -> None:
    project = Project.find()
    posts = read_posts(project.posts)  # these have their groups
    ruled = replace(ruled_complaints(project), posts=posts[posts["local"]].reset_index(drop=True))
    pictured = ruled.posts[ruled.posts["images"].map(len) > 0]
    chosen = pictured.drop_duplicates("group").sample(frac=1, random_state=0)[:COPIES]
    kinds, files = zip(
        *(
            altered(post, ruled.read(post["images"][0]), seed)
            for seed, (_, post) in enumerate(chosen.iterrows())
        ),
        strict=True,
    )
    posts, read = key_attachments(as_posts(pd.DataFrame({"images": [[f] for f in files]})))

    keys = picture_keys(posts)
    with_text = keys if project.settings.scan.read_text else []
    pictures = scan_pictures(keys, read, [], with_text, project.work / "benchmark")
    copies = ScannedPosts(with_usable_pictures(posts, pictures), pictures, read)
    group_of = ruled.posts.set_index("id")["group"]
    found = [
        any(group_of[found["id"]] == group for found in matches)
        for matches, group in zip(
            find_rulings(copies, ruled, project.caches), chosen["group"], strict=True
        )
    ]
    print(f"Found their original: {sum(found)} of {len(chosen)}")
    print(pd.Series(found).groupby(list(kinds)).agg(["sum", "size"]).to_string(header=False))

    wrong, folds = 0, pd.factorize(ruled.posts["group"])[0] % 10
    for fold in range(10):  # each tenth of the groups looks among the others
        new, rest = (replace(ruled, posts=ruled.posts[m]) for m in (folds == fold, folds != fold))
        wrong += sum(map(bool, find_rulings(new, rest, project.caches)))
    print(f"Unrelated complaints shown a match: {wrong} of {len(folds)}")


if __name__ == "__main__":
    main()
