import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw, ImageFont

from mmic.dataset.demo.drawing import scene, screenshot
from mmic.matching.groups import first_of_group
from mmic.matching.pictures import MOST_LINKS, look_alikes
from mmic.matching.scan import scan_pictures
from mmic.settings import Layout
from mmic.sources.attachments import key_attachments
from mmic.sources.reading import read_labelled
from tests.making import encoded, notice, photograph, posts_of, prepare

HOAX = "Boiled onion water cures diabetes in three days, and doctors are hiding it"
OTHER = "The clinic offers free flu vaccinations to pensioners on weekday mornings"


def prepared(posts, with_text=False):
    posts, read = key_attachments(posts)
    return prepare(posts, read, with_text)


def groups(*rows, with_text=False):
    return list(pd.factorize(prepared(posts_of(rows), with_text)["group"])[0])


def showing(picture, text="", **options):
    return {"text": text, "images": [encoded(picture, **options)]}


def test_a_recompressed_photo_is_a_copy():
    small = scene(1, False).resize((200, 150))
    copy = showing(small, format="JPEG", quality=40)
    assert groups(showing(scene(1, False)), showing(scene(2, False)), copy) == [0, 1, 0]


def test_a_cropped_local_photo_is_a_copy():
    pictures = [photograph(1), photograph(2), photograph(1).crop((120, 60, 600, 400))]
    assert groups(*map(showing, pictures), with_text=True) == [0, 1, 0]


def test_a_reworded_message_is_a_copy_however_often_it_repeats():
    reworded = {"text": f"RT {HOAX.upper()}!! http://example.org/x"}
    assert groups(*[{"text": HOAX}] * 100, reworded, {"text": OTHER}) == [0] * 101 + [1]


def test_a_short_hoax_is_a_copy_but_a_short_note_is_not():
    assert groups(*[{"text": "5G causes covid"}] * 2) == [0, 0]
    for note in ("Is this true?", "Saw this in a group today, please check", "other discussions"):
        assert groups(showing(scene(1, False), note), showing(scene(2, False), note)) == [0, 1]


def test_screenshots_are_copies_by_their_message_not_their_app():
    comment = "My elderly neighbour worries constantly about rubbish like this"
    rows = [
        showing(screenshot(HOAX, seed=1), comment),
        showing(screenshot(OTHER, seed=1), comment),
        showing(screenshot(HOAX, seed=5, width=540)),
        {"text": OTHER},
    ]
    assert groups(*rows, with_text=True) == [0, 1, 0, 1]


def test_a_placeholder_or_blank_picture_joins_nothing():
    stock = Image.new("RGB", (400, 200), "lightgrey")
    ImageDraw.Draw(stock).text((40, 80), "No image attached", "black", ImageFont.load_default(36))
    blank = Image.new("RGB", (50, 50), "white")
    rows = [showing(picture, text) for picture in (stock, blank) for text in ("one", "two")]
    posts = prepared(posts_of(rows), with_text=True)
    assert posts["group"].nunique() == 4
    assert list(posts["images"]) == [[]] * 4


def card(words):
    picture = Image.new("RGB", (900, 200), "white")
    ImageDraw.Draw(picture).text((20, 80), words, "black", ImageFont.load_default(26))
    return picture


def test_real411s_own_placeholder_is_no_picture():
    stock = card("Complaint Submitted via NDOH - No asset submitted by user")
    posts = prepared(posts_of([showing(stock, HOAX), showing(stock, "Is this fake?")]), True)
    assert list(posts["images"]) == [[], []] and list(posts["image_text"]) == ["", ""]


@pytest.mark.parametrize("with_text", [True, False])
def test_an_unknown_stock_picture_joins_no_posts_with_messages_of_their_own(with_text):
    stock = card("Thanks for using the Acme tip line")
    rows = [showing(stock, text) for text in (HOAX, OTHER, "Taxi fares double on Monday", HOAX)]
    assert groups(*rows, with_text=with_text) == [0, 1, 2, 0]


def test_comments_on_one_screenshot_and_captions_of_one_photo_keep_it_in_one_split():
    comments = ["", "My aunt wastes money on this rubbish", "Onion water harmed my diabetic uncle"]
    assert groups(*(showing(screenshot(HOAX, 1), c) for c in comments), with_text=True) == [0] * 3
    assert groups(showing(photograph(1), HOAX), showing(photograph(1), OTHER)) == [0, 0]


def test_a_group_that_the_source_knows_stays_together():
    assert groups({"group": "a"}, {"group": "b"}, {"group": "a"}, {}, {}) == [0, 1, 0, 2, 3]


def real_posts(path, format):
    posts = read_labelled(path, format, Layout()).dropna(subset="label").reset_index(drop=True)
    return prepared(posts.assign(source="real", batch=1, stratum=posts["label"]))


def test_no_real_tweets_picture_is_in_two_splits(real_data):
    posts = real_posts(real_data / "mediaeval/posts.csv", "table")
    assert posts.explode("images").groupby("images")["split"].nunique().max() == 1
    assert 0.15 < (posts["split"] == "test").mean() < 0.25


def test_real_screenshots_that_look_alike_do_not_collapse_even_unread(real_data):
    posts = real_posts(real_data / "complaints/complaints.csv", "real411")
    posts = posts[posts["topics"] == "misinformation"]
    assert posts["group"].nunique() > 690


def test_floods_of_near_copies_are_grouped_by_a_few_links_each():
    random, count = np.random.default_rng(0), 3000
    bits = random.integers(2, size=(3, 256))[np.arange(count) % 3] ^ (
        random.random((count, 256)) < 0.01
    )
    hashes = [row.tobytes().hex() for row in np.packbits(bits, axis=1)]
    links = np.array(list(look_alikes(hashes, np.ones(count, bool))))
    assert len(links) <= MOST_LINKS * count
    assert np.array_equal(first_of_group(count, links), np.arange(count) % 3)
    earlier = np.array(list(look_alikes(hashes[:700], np.ones(700, bool))))
    assert np.array_equal(earlier, links[links[:, 1] < 700])


def test_a_picture_that_many_posts_share_is_read_to_see_if_it_is_a_placeholder():
    pictures = {
        "blocked": encoded(notice("Content not available in your region")),
        "meme": encoded(notice("Not available in your local shops")),
    }
    found = scan_pictures(list(pictures), pictures.get, [], set(), shared=set(pictures))
    assert list(found["problem"]) == ["a placeholder", ""] and list(found["text"]) == ["", ""]
