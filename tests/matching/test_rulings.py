import pytest

from mmic.dataset.demo.drawing import screenshot
from mmic.dataset.intake import ingest_rows
from mmic.dataset.raw import RawSource
from mmic.dataset.withdrawal import withdraw_posts
from mmic.inference.rulings import ruled_complaints
from mmic.matching.rulings import ScannedPosts, find_rulings
from mmic.matching.scan import scan_pictures, with_usable_pictures
from mmic.project import Project
from mmic.settings import Layout
from mmic.sources.attachments import key_attachments
from mmic.sources.posts import picture_keys
from mmic.sources.reading import read_labelled
from tests.making import encoded, photograph, posts_of, write_complaints

MESSAGE = (
    "From Monday the municipality will cut the water in every suburb for nine days, so fill your "
    "baths tonight and warn the whole street before the shops run out of bottles"
)
BULLETIN = "{} our laboratories completed {} tests, bringing the total to {}"


def scanned(rows):
    posts, read = key_attachments(posts_of(rows))
    pictures = scan_pictures(picture_keys(posts), read, [], set(picture_keys(posts)))
    return ScannedPosts(with_usable_pictures(posts, pictures), pictures, read)


def with_logo(picture):
    picture.paste(photograph(9).resize((200, 150)), (10, 10))
    return picture


@pytest.fixture(scope="module")
def ruled():
    return scanned(
        [
            {"id": "shot", "text": "Is this true?", "images": [encoded(screenshot(MESSAGE, 0))]},
            {"id": "bulletin", "text": BULLETIN.format("Yesterday", 3020, 278872)},
            {"id": "photo", "images": [encoded(with_logo(photograph(0)))]},
            {
                "id": "other",
                "text": "The library opens at nine",
                "images": [encoded(photograph(1))],
            },
        ]
    )


CASES = {
    "the same file": ({"images": [encoded(photograph(1))]}, ["other"]),
    "another app": ({"images": [encoded(screenshot(MESSAGE, 5), "JPEG", quality=30)]}, ["shot"]),
    "cropped": ({"images": [encoded(screenshot(MESSAGE, 0).crop((0, 140, 480, 245)))]}, ["shot"]),
    "reworded": ({"text": MESSAGE.replace("nine", "9").replace("warn", "tell")}, ["shot"]),
    "cropped photo": (
        {"images": [encoded(with_logo(photograph(0)).crop((90, 40, 560, 420)), "JPEG")]},
        ["photo"],
    ),
    "other figures": ({"text": BULLETIN.format("Today", 551, 456227)}, ["bulletin"]),
    "same app": ({"images": [encoded(screenshot("The taxi rank has moved to Main Road", 0))]}, []),
    "same note": ({"text": "Is this true?", "images": [encoded(photograph(2))]}, []),
    "same logo": ({"images": [encoded(with_logo(photograph(3)))]}, []),
    "a few words of it": ({"text": "water in every suburb"}, []),
}


@pytest.mark.parametrize("case", CASES)
def test_only_what_is_really_close_is_found(ruled, case):
    row, expected = CASES[case]
    (found,) = find_rulings(scanned([row]), ruled, [])
    assert [match["id"] for match in found] == expected


def test_rulings_and_withdrawals_count_at_once_and_only_local_ones_on_misinformation(tmp_path):
    (tmp_path / "shot.png").write_bytes(encoded(screenshot(MESSAGE, 0)))
    rows = [{}, {"attachments": "shot.png"}, {"complaint_type": "HATE"}, {"verdict": ""}]
    export = read_labelled(write_complaints(tmp_path / "a.csv", *rows), "real411", Layout())
    ingest_rows(export, source := RawSource(Project(tmp_path).raw / "real411"))
    withdraw_posts(source, ["C0"])
    for local, found in [("true", ["C1"]), ("false", [])]:
        sources = f"ingest: {{sources: {{real411: {{format: real411, local: {local}}}}}}}"
        Project(tmp_path).params.write_text(sources)
        ruled = ruled_complaints(Project(tmp_path))
        (matches,) = find_rulings(scanned([{"text": MESSAGE}]), ruled, [])
        assert list(ruled.posts["id"]) == [match["id"] for match in matches] == found
