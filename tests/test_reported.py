"""Inputs of the kinds that users have reported, in MMIC_REAL_DATA."""

import pandas as pd
import pytest

from mmic.dataset.stored import desk_posts
from mmic.errors import MmicError
from mmic.models import neighbours
from mmic.project import Project
from mmic.settings import Layout
from mmic.sources.formats.telegram_selection import ChatSelectionError
from mmic.sources.reading import read_labelled, read_unlabelled
from tests.making import batches, claims, posts_of, prepare


@pytest.fixture(scope="module")
def reported(real_data):
    return real_data / "reported"


@pytest.fixture(scope="module")
def champion(detector):
    return detector(batches(claims(400, 100)))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("short-lines.png", "No school Monday"),
        ("tshivenda.png", "ḓo wana maḓi ṋamusi, ṱhoho ya mafhungo i ḽa vhuṅwe"),
        *(
            (name, "Tap water in the northern suburbs is poisoned")
            for name in [
                "upright.jpg",
                "truncated.jpg",
                "heic-named.jpeg",
                "blue-bubble.png",
                "colour-key.png",
                "dark-mode.png",
                "sideways.jpg",
                "upside-down.jpg",
                "light-on-clear.png",
                "second-page.pdf",
                "silent-video.mp4",
            ]
        ),
    ],
)
def test_a_pictures_claim_is_read(champion, reported, name, words):
    answer = champion.predict([{"images": [reported / name]}]).iloc[0]
    assert words in " ".join(answer["image_text"].split())
    assert answer["speech_text"] == ""
    assert (neighbours.FOREIGN in answer["reason"]) == (name == "tshivenda.png")


def test_placeholders_are_no_pictures_and_join_nothing(champion, reported):
    rows = read_labelled(reported / "placeholder.csv", "real411", Layout())
    decoded = champion.decode(rows)
    posts = prepare(posts_of(decoded.posts.to_dict("records")), decoded.featurizer.read)
    assert posts["group"].nunique() == 4 and list(posts["images"]) == [[]] * 4
    assert not posts["text"].str.contains("SKIP").any()


@pytest.mark.parametrize(
    ("ruled", "new", "changes"),
    [
        (
            "genuine",
            "forgeries",
            {"pin": "now", "hours": "13:00", "not": "not", "correction": "FALSE"},
        ),
        (
            "ruled",
            "new",
            {"denial": "denies", "other-place": "Polokwane", "other-figure": "12 cents"},
        ),
    ],
)
def test_near_copies_go_to_review_and_a_repeat_takes_its_ruling(
    mmic, model_folder, reported, ruled, new, changes
):
    model = model_folder(batches(claims(400, 100)))
    mmic("add", "table", reported / f"{ruled}.csv")
    mmic("predict", reported / f"{new}.csv", "-o", "scores.csv", "--model", model, "--explain", 0)
    scores = pd.read_csv("scores.csv", index_col="id")
    assert scores["rank"].is_unique and scores["needs_review"][list(changes)].all()
    assert all(words in scores["differences"][id] for id, words in changes.items())
    if "repeat" in scores.index:
        assert list(scores.loc["repeat", ["label", "needs_review"]]) == [
            "not misinformation",
            False,
        ]


def test_a_sheets_verdicts_are_stored(mmic, reported):
    mmic("add", "table", reported / "ruled-in-sheet.csv")
    assert desk_posts(Project.find())["label"].tolist() == [1, 0, pd.NA]


@pytest.mark.parametrize(
    ("name", "format", "message"),
    [
        ("renamed-reason.csv", "real411", r"(?s)no column for text.*--column text="),
        ("stray-quote.tsv", "table", "line 2"),
        ("stray-byte.csv", "table", "line 3"),
        ("ticks.csv", "table", '"✗" is not known'),
    ],
)
def test_an_ambiguous_file_is_refused(reported, name, format, message):
    with pytest.raises(MmicError, match=message):
        read_labelled(reported / name, format, Layout())


def test_ordinary_files_are_read_rightly(reported):
    def read(name, format="table"):
        return read_labelled(reported / name, format, Layout())

    assert list(read("two-sheets.xlsx")["label"]) == [1, 0, 1]
    assert list(read("cut-emoji.json")["text"]) == ["cut emoji"]
    dates = read("dates.csv").set_index("id")["date"]
    assert set(dates.dt.tz_convert("Africa/Johannesburg").dt.strftime("%F")) == {"2024-03-05"}
    assert dates["zone"] == pd.Timestamp("2024-03-05 08:30Z")
    texts = read("contacts.csv", "real411")["text"]
    assert texts.str.contains("?", regex=False).all() and not texts.str.contains(r"\d|@|name").any()


def test_the_same_claim_is_found_in_other_words_and_languages(mmic, reported):
    mmic("add", "table", reported / "ruled.csv")
    mmic("search", reported / "new.csv", "-o", "found.csv")
    found = pd.read_csv("found.csv")
    same = found[found["same_claim"]]
    assert list(same["id"]) == ["paraphrase", "afrikaans", "isizulu", "tracking-link"]
    assert list(same["match_id"]) == list("ruled-" + same["id"])
    assert "other-link" not in set(found["id"])
    related = (
        found.query("rank == 1").set_index("id").loc[["denial", "other-place", "other-figure"]]
    )
    assert list(related["match_id"]) == list("ruled-" + related.index)


def test_a_claim_at_the_foot_of_a_long_screenshot_is_scored(champion, reported):
    claim = "Tap water in the northern suburbs is poisoned, do not drink it until Friday"
    answers = champion.predict([{"images": [reported / "long-scroll.png"]}, {"text": claim}])
    assert claim in " ".join(answers["image_text"][0].split())
    assert answers["probability"][0] >= answers["probability"][1] - 1e-3


def test_chats_and_attachment_cells_are_read(reported):
    def read(name):
        return read_labelled(reported / name, "table", Layout())

    cells = read_unlabelled(reported / "attachment-cells.csv", [("table", Layout())])
    assert list(cells["images"]) == [[reported / "upright.jpg"]] * 2
    android, iphone = read("whatsapp-12h.txt"), read("whatsapp-iphone.txt")
    assert len(android) == 2 and android["text"][0].endswith("Friday\nPlease share")
    assert f"{android['date'][0]:%F}" == "2024-03-04"
    assert "Neighbour" not in android.to_csv() and "000 0001" not in android.to_csv()
    assert list(iphone["images"]) == [[], [reported / "upright.jpg"]]
    (text,) = read("result.json")["text"]
    assert text.startswith("Urgent: Tap water")


def test_reported_whatsapp_chats_keep_their_messages(real_data):
    def read_chat(name):
        return read_labelled(real_data / "reported-0.3" / name, "whatsapp", Layout())

    texts = read_chat("sender-in-claim.txt")["text"]
    assert len(texts) == 3
    assert texts[0].startswith("SASSA is")
    assert texts[2].startswith("Ask [redacted] on")

    posts = read_chat("day-periods.txt")
    assert list(posts["date"].dt.tz_convert("Africa/Johannesburg").dt.hour) == [9, 13, 15]
    assert not posts["text"].str.contains(":").any()

    post = read_chat("french-attachment.txt").iloc[1]
    assert post["text"] == ""
    assert [path.suffix for path in post["images"]] == [".jpg"]


def test_reported_telegram_account_requires_a_selection(real_data):
    path = real_data / "reported-0.3/telegram-account.json"
    with pytest.raises(ChatSelectionError) as error:
        read_labelled(path, "telegram", Layout())
    assert [chat.chat_id for chat in error.value.chats] == ["2", "3"]
    (text,) = read_labelled(path, "telegram", Layout(chats=("3",)))["text"]
    assert text.startswith("@WardMayor")
