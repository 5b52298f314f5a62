import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from mmic.dataset.split import SPLITS, redraw, split_posts
from mmic.settings import Split
from tests.making import posts_of

NO_LINKS = np.empty((0, 2), int)


@st.composite
def histories(draw):
    count = draw(st.integers(2, 60))
    labels = draw(st.lists(st.integers(0, 1), min_size=count, max_size=count))
    batches = sorted(draw(st.lists(st.integers(1, 4), min_size=count, max_size=count)))
    links = draw(st.lists(st.tuples(*[st.integers(0, count - 1)] * 2), max_size=20))
    rows = [{"label": label, "batch": batch} for label, batch in zip(labels, batches, strict=True)]
    return posts_of(rows), np.array(links, int).reshape(-1, 2)


@given(histories())
def test_no_group_is_ever_divided(history):
    posts, links = history
    split = split_posts(posts, links, Split())
    assert all(split["group"][a] == split["group"][b] for a, b in links)
    for drawn in (split, redraw(split, Split(seed=7))):
        assert drawn.groupby("group")["split"].nunique().max() == 1


@given(histories())
def test_a_post_moves_only_when_groups_merge_and_then_towards_training(history):
    posts, links = history
    old = posts[posts["batch"] <= posts["batch"].median()]
    before = split_posts(old, links[links.max(axis=1, initial=0) < len(old)], Split())
    after = split_posts(posts, links, Split())[: len(old)]
    merged = before.groupby(after["group"])["group"].transform("nunique") > 1
    assert before["split"][~merged].equals(after["split"][~merged])
    assert (after["split"].map(SPLITS.index) <= before["split"].map(SPLITS.index)).all()


def test_each_class_is_split_in_the_stated_shares_even_when_it_trickles_in():
    posts = posts_of([{"label": int(n % 5 == 0), "batch": n // 3} for n in range(500)])
    sizes = split_posts(posts, NO_LINKS, Split()).groupby(["label", "split"]).size()
    assert [sizes[0][split] for split in SPLITS] == [272, 48, 80]
    assert [sizes[1][split] for split in SPLITS] == [68, 12, 20]


def test_a_redraw_is_another_split():
    posts = split_posts(posts_of([{}] * 100), NO_LINKS, Split())
    assert not redraw(posts, Split(seed=1))["split"].equals(posts["split"])


@given(histories(), st.randoms())
def test_a_split_by_date_tests_only_on_the_latest_posts_and_divides_no_group(history, random):
    posts, links = history
    days = pd.to_datetime(random.sample(range(1000), len(posts)), unit="D", utc=True)
    split = split_posts(posts.assign(date=days), links, Split(by="date"))
    assert split.groupby("group")["split"].nunique().max() == 1
    starts = split.groupby("group").agg({"date": "min", "split": "first"}).sort_values("date")
    assert starts["split"].map(SPLITS.index).is_monotonic_increasing


def test_a_split_by_date_has_the_stated_shares_and_an_undated_source_is_split_by_lot():
    dated = posts_of([{"date": day} for day in pd.date_range("2024-01-01", periods=100)], "dated")
    posts = pd.concat([dated, posts_of([{}] * 100, "undated")], ignore_index=True)
    split = split_posts(posts, NO_LINKS, Split(by="date"))["split"]
    assert list(split[:100]) == ["train"] * 68 + ["validation"] * 12 + ["test"] * 20
    assert split[100:].equals(split_posts(posts, NO_LINKS, Split())["split"][100:])
