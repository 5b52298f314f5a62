import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mmic.dataset.demo.drawing import scene
from mmic.dataset.intake import ingest_rows
from mmic.dataset.merge import current_posts
from mmic.dataset.raw import RawSource, StoredPictures
from mmic.dataset.withdrawal import withdraw_batch, withdraw_posts
from mmic.errors import MmicError
from mmic.sources.posts import as_posts, as_text, picture_keys
from tests.making import encoded

PICTURES = [encoded(scene(seed, False).resize((32, 24))) for seed in range(2)]
ROW = st.fixed_dictionaries(
    {
        "text": st.sampled_from(["Fares double", "Fares double", "Water is poisoned", ""]),
        "label": st.sampled_from([0, 1, None]),
        "images": st.lists(st.sampled_from(PICTURES), max_size=1),
    }
)
STEP = st.one_of(
    st.tuples(st.just("add"), st.dictionaries(st.sampled_from("abc"), ROW, min_size=1, max_size=2)),
    st.tuples(st.just("correct"), st.sampled_from("abc")),
    st.tuples(st.sampled_from(["add again", "add all", "remove batch"]), st.integers(0, 9)),
    st.tuples(st.just("remove"), st.sampled_from("abc")),
)
A, B = ({"text": "Fares double", "label": label, "images": PICTURES[:1]} for label in (0, 1))


def add(source, export):
    rows = as_posts(pd.DataFrame([{"id": id} | row for id, row in export.items()]))
    if "text" not in next(iter(export.values())):
        rows = rows[rows["id"].isin(source.rows()["id"])].assign(kind="corrections")
    return (
        ingest_rows(rows.assign(kind=rows.get("kind", "export")), source).batch
        if len(rows)
        else None
    )


def contents(source):
    posts = current_posts(source.rows())
    order = posts[["batch", "latest_batch"]].rank(method="dense")
    read = StoredPictures(source.folder)
    assert all(read(key) in PICTURES for key in picture_keys(posts))
    packed = {key for folder in source.batches.values() for key in read.keys_in(folder)}
    return as_text(posts).to_dict("records"), order.to_dict(), list(posts["stratum"]), packed


@settings(max_examples=40)
@given(st.lists(STEP, min_size=4, max_size=9))
@example([("add", {"a": A}), ("add", {"a": A, "b": B}), ("remove batch", 0)])
@example([("add", {"a": A, "b": B}), ("add", {"a": A}), ("remove batch", 0)])
@example([("add", {"a": A}), ("add", {"a": B}), ("add again", 0), ("remove batch", 2)])
def test_any_sequence_ends_as_if_the_removed_had_never_been_added(tmp_path_factory, steps):
    source, clean = (RawSource(tmp_path_factory.mktemp("raw") / "source") for _ in range(2))
    added, removed = [], set()  # each addition: its export, batch and fingerprint
    for action, argument in steps:
        exports = [export for export, *_ in added]
        try:
            match action:
                case "remove":
                    withdraw_posts(source, [argument])
                    removed.add(argument)
                    continue
                case "remove batch" if source.batches:
                    batch = list(source.batches)[argument % len(source.batches)]
                    first = max(n for n, each in enumerate(added) if each[1] == batch)
                    added[first:] = [e for e in added[first:] if e[2] != added[first][2]]
                    withdraw_batch(source, batch)
                    continue
                case "add":
                    export = argument
                case "correct" if argument in set(source.rows()["id"]):
                    export = {argument: {"label": 1, "images": []}}
                case "add again" if exports:
                    export = exports[argument % len(exports)]
                    if "text" not in next(iter(export.values())):
                        continue
                case "add all" if any("text" in r for e in exports for r in e.values()):
                    export = {id: r for e in exports for id, r in e.items() if "text" in r}
                case _:
                    continue
            fingerprint = [(id, row.get("text", ""), row["label"]) for id, row in export.items()]
            added.append((export, add(source, export), fingerprint))
        except MmicError:
            pass
    for export, *_ in added:
        if kept := {id: row for id, row in export.items() if id not in removed}:
            add(clean, kept)
    assert contents(source) == contents(clean)
