"""Making the posts, files and pictures that tests need."""

import io

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont

from mmic.dataset.demo import write_demo
from mmic.dataset.demo.drawing import scene
from mmic.dataset.filter import apply_filter
from mmic.dataset.merge import current_posts
from mmic.dataset.raw import RawSource, StoredPictures
from mmic.dataset.split import split_posts
from mmic.features.featurizer import Featurizer
from mmic.matching.groups import find_copies
from mmic.matching.scan import scan_pictures, with_usable_pictures
from mmic.settings import Filter, Split
from mmic.sources.posts import as_posts, picture_keys


def encoded(picture, format="PNG", **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def write_rows(path, rows, **defaults):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame([defaults | row for row in rows]).to_csv(path, index=False)
    return path


def write_complaints(path, *rows):
    defaults = {"complaint_type": "DIS", "status": "RSV", "verdict": "upheld", "attachments": ""}
    numbered = [
        {"complaint_ref": f"C{n}", "reason": f"text {n}"} | row for n, row in enumerate(rows)
    ]
    return write_rows(path, numbered, **defaults)


# For each of two topics: words that lean to each label, and words that lean to neither.
WORDS = [
    [
        """clinic nurse report tested weekly figures laboratory patients hospital recovered
        department statement published guidance confirmed""",
        """miracle secret garlic poison hidden shocking cure microchip plot banned exposed
        lemon onion deadly wonder""",
        """water morning children fever winter health doctor village mother throat blanket kitchen
        school window bottle evening market street church brother shower washing breathing coughing
        sleeping walking drinking eating neighbour teacher weather bedroom husband daughter
        grandfather weekend holiday shopping garden driver worker country building highway
        breakfast sister thirsty healthy weight growth strength height youth should through
        within without whether although another""",
    ],
    [
        "ballot station queue count officer result district audit roll commission",
        "rigged stolen vanishing bribe ghost burnt forged dumped swapped fraud",
        """party leader vote election council mayor campaign poster rally speech candidate ward
        manifesto coalition parliament minister province debate promise supporter senate""",
    ],
]


def claims(count, seed, topic=0):
    """Made-up rows whose words give their label away nine times in ten."""
    random, words = np.random.default_rng(seed), [each.split() for each in WORDS[topic]]
    rows = []
    for number in range(count):
        label = number % 2
        lean = label if random.random() < 0.93 else 1 - label
        drawn = [*random.choice(words[lean], 4), *random.choice(words[2], 8)]
        rows.append(
            {"id": f"s{seed}-{number}", "text": " ".join(random.permutation(drawn)), "label": label}
        )
    return rows


def batches(*rows):
    """Prepared posts, from a list of rows for each batch."""
    posts = posts_of([row | {"batch": n} for n, batch in enumerate(rows, 1) for row in batch])
    return prepare(
        posts.assign(latest_batch=posts["batch"], export=posts["batch"].astype("str")), None
    )


def flipped(rows):
    return [row | {"label": 1 - row["label"]} for row in rows]


def write_export(path, rows):
    verdicts = {0: "not upheld", 1: "upheld", None: ""}
    complaints = (
        {"complaint_ref": row["id"], "reason": row["text"], "verdict": verdicts[row["label"]]}
        for row in rows
    )
    return write_rows(path, complaints, complaint_type="DIS")


def notice(words):
    picture = Image.new("RGB", (600, 200), "#2a2a2a")
    ImageDraw.Draw(picture).text((30, 80), words, "white", ImageFont.load_default(28))
    return picture


def photograph(seed):
    """Overlapping shapes, with corners enough to tell it from any other."""
    random, picture = np.random.default_rng(seed), scene(seed, garish=True).resize((640, 480))
    for _ in range(60):
        corners = random.integers((640, 480)) + random.integers(-60, 60, (3, 2))
        ImageDraw.Draw(picture).polygon(
            corners.ravel().tolist(), tuple(random.integers(256, size=3))
        )
    return picture


def posts_of(rows, source="source"):
    """Ingested posts from some of their fields."""
    defaults = {"images": [], "label": 0, "batch": 1}
    table = pd.DataFrame([defaults | {"id": f"p{n}"} | row for n, row in enumerate(rows)])
    posts = as_posts(table)
    return posts.assign(source=source, local=True, batch=table["batch"], stratum=posts["label"])


def prepare(posts, read, with_text=False):
    keys = picture_keys(posts)
    pictures = scan_pictures(keys, read, [], set(keys if with_text else []))
    posts = with_usable_pictures(posts, pictures)
    return split_posts(posts, find_copies(posts, pictures), Split())


def stored_posts(*sources):
    """The usable posts of some stored sources; all but Fakeddit's are local."""
    posts = pd.concat(
        current_posts(RawSource(folder).rows()).assign(
            source=folder.name, export="first", local=folder.name != "fakeddit"
        )
        for folder in sources
    ).reset_index(drop=True)
    return apply_filter(posts, Filter())


def demo_posts(folder):
    sources = {format: folder / format for format in ("fakeddit", "real411")}
    write_demo(sources, pictured=2)
    read = StoredPictures(*sources.values())
    posts = prepare(stored_posts(*sources.values())[0], read)
    return posts, Featurizer(read, "fp32", folder / "features")
