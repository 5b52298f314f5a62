import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmic.dataset.demo.drawing import scene
from mmic.dataset.intake import ingest_rows
from mmic.dataset.merge import current_posts
from mmic.dataset.raw import RawSource, StoredPictures
from mmic.dataset.withdrawal import withdraw_batch, withdraw_posts
from mmic.errors import MmicError
from mmic.files import digest, digest_folder, read_json, write_json
from mmic.settings import Layout
from mmic.sources.reading import read_labelled
from tests.making import encoded, stored_posts, write_complaints

PICTURE = encoded(scene(0, garish=False))


class Desk:
    def __init__(self, folder):
        self.folder, self.source = folder, RawSource(folder / "raw/real411")
        (folder / "Ann Example.png").write_bytes(PICTURE)

    def add(self, *rows):
        path = write_complaints(self.folder / "export.csv", *rows)
        return ingest_rows(read_labelled(path, "real411", Layout()), self.source)

    @property
    def posts(self):
        return current_posts(self.source.rows()).set_index("id")

    def everything_stored(self):
        tables = [pd.read_parquet(p).to_csv() for p in self.source.folder.rglob("*.parquet")]
        others = [p.read_bytes().decode("latin-1") for p in self.source.folder.rglob("*.*")]
        return "".join(tables + others)


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def test_nothing_private_or_written_after_the_ruling_is_stored(desk):
    private = {"name": "Ann Example", "email": "ann@example.org", "phone": "+27820001234"}
    later = {"title": "RULED FALSE", "background_ruiling": "THE COMMITTEE FINDS"}
    desk.add(private | later | {"attachments": "Ann Example.png", "reason": "kept words"})
    stored = desk.everything_stored()
    assert "kept words" in stored
    assert [value for value in (private | later).values() if value in stored] == []
    assert StoredPictures(desk.source.folder)(desk.posts["images"]["C0"][0]) == PICTURE


def test_the_same_export_again_changes_nothing(desk):
    rows = [{"attachments": "Ann Example.png", "created_at": "2021-01-02"}, {"verdict": ""}]
    desk.add(*rows)
    before = digest_folder(desk.source.folder)
    assert desk.add(*rows).batch is None
    assert digest_folder(desk.source.folder) == before


def test_exports_accumulate_and_a_blank_replaces_nothing(desk):
    desk.add({"attachments": "Ann Example.png"}, {"verdict": ""}, {}, {})
    intake = desk.add(
        {"verdict": "", "reason": "", "status": "ESC", "attachments": "gone.png"},
        {"verdict": "not upheld"},
        {"verdict": "not upheld"},
        {"complaint_ref": "new"},
    )
    assert (intake.new_count, intake.updated_count, intake.overruled_ids) == (1, 3, ["C2"])
    posts = desk.posts
    assert posts["label"].to_dict() == {"C0": 1, "C1": 0, "C2": 0, "C3": 1, "new": 1}
    assert (posts["text"]["C0"], posts["images"]["C0"]) == ("text 0", [digest(PICTURE)])
    assert posts["batch"].to_dict() == {"C0": 1, "C1": 2, "C2": 1, "C3": 1, "new": 2}
    assert posts["stratum"]["C2"] == 1


def test_a_blank_status_does_not_reopen_a_complaint(desk):
    desk.add({"verdict": "", "status": "NRV"})
    assert desk.add({"verdict": "", "status": ""}).updated_count == 0 and desk.posts["closed"]["C0"]


def test_an_id_with_two_verdicts_is_refused_and_nothing_is_stored(desk):
    with pytest.raises(MmicError, match=r'row 3: id "C0" has two verdicts, here and in .*row 2'):
        desk.add({}, {"complaint_ref": "C0", "reason": "text 0", "verdict": "not upheld"})
    assert not desk.source.folder.exists()


def test_another_data_set_with_the_same_ids_overwrites_nothing(desk):
    desk.add(*[{}] * 5)
    with pytest.raises(MmicError, match="another data set"):
        desk.add(*[{"reason": "something else"}] * 5)


@pytest.mark.parametrize(
    ("row", "label", "pictures"),
    [
        ({"reason": "TAP WATER is safe to drink!"}, 1, 1),
        ({"reason": ""}, 1, 1),
        ({"reason": "Tap water is not safe to drink"}, None, 1),
        ({"reason": "Taxi fares double on Monday"}, None, 0),
        ({"reason": "Taxi fares double on Monday", "verdict": "not upheld"}, 0, 0),
        ({"reason": "Taxi fares double on Monday", "attachments": "Ann Example.png"}, None, 1),
    ],
)
def test_another_message_under_an_old_id_inherits_nothing(desk, row, label, pictures):
    desk.add({"reason": "Tap water is safe to drink", "attachments": "Ann Example.png"})
    desk.add({"verdict": ""} | row)
    assert desk.add({"verdict": ""} | row).batch is None
    post = desk.posts.loc["C0"]
    assert (None if pd.isna(post["label"]) else post["label"], len(post["images"])) == (
        label,
        pictures,
    )


def test_another_screenshot_under_an_old_id_inherits_nothing(desk):
    (desk.folder / "b.png").write_bytes(other := encoded(scene(1, garish=False)))
    desk.add({"reason": "Is this true?", "attachments": "Ann Example.png"})
    desk.add({"reason": "Is this true?", "attachments": "b.png", "verdict": ""})
    assert pd.isna(desk.posts["label"]["C0"]) and desk.posts["images"]["C0"] == [digest(other)]


@pytest.mark.parametrize(
    ("reason", "text"),
    [("Fares double\r\nSKIP", "Fares double"), ("Skip", ""), ("Do not skip", "Do not skip")],
)
def test_the_bots_skip_is_no_part_of_a_message(desk, reason, text):
    desk.add({"reason": reason})
    assert desk.posts["text"]["C0"] == text


def test_a_withdrawn_post_is_gone_for_good(desk):
    rows = [{"reason": "regretted", "attachments": "Ann Example.png"}, {}]
    desk.add(*rows)
    withdraw_posts(desk.source, ["C0"])
    assert desk.add(*rows).withdrawn_count == 1
    assert list(desk.posts.index) == ["C1"]
    assert "regretted" not in desk.everything_stored()
    assert [zipfile.ZipFile(pack).namelist() for pack in desk.source.folder.rglob("*.zip")] == []


def test_a_withdrawn_batch_leaves_the_others_whole(desk):
    bad = [{"verdict": "not upheld"}, {"attachments": "Ann Example.png"}]
    desk.add({})
    desk.add(*bad)
    desk.add({"complaint_ref": "later", "attachments": "Ann Example.png"})
    withdraw_batch(desk.source, 2)
    assert desk.posts["label"].to_dict() == {"C0": 1, "later": 1}
    assert StoredPictures(desk.source.folder)(digest(PICTURE)) == PICTURE
    with pytest.raises(MmicError, match="was withdrawn"):
        desk.add(*bad)


def test_data_from_a_later_release_is_refused(desk):
    desk.add({})
    file = desk.source.batches[1] / "batch.json"
    write_json(file, read_json(file) | {"format": 99})
    with pytest.raises(MmicError, match="newer mmic"):
        desk.source.rows()


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["DIS", "HATE", "DIS,INC"]),
            st.sampled_from(["RSV", "RCV"]),
            st.sampled_from(["upheld", "not upheld", ""]),
            st.integers(1, 2),
        ),
        min_size=1,
        max_size=12,
    )
)
def test_rows_in_equal_rows_used_plus_rows_excluded(tmp_path_factory, kinds):
    desk = Desk(tmp_path_factory.mktemp("desk"))
    rows = [
        {"complaint_ref": n, "reason": "x", "complaint_type": t, "status": s, "verdict": v}
        for n, (t, s, v, copies) in enumerate(kinds)
        for _ in range(copies)
    ]
    desk.add(*rows)
    used, excluded = stored_posts(desk.source.folder)
    assert len(used) + len(excluded) + len(desk.source.about(1)["repeated"]) == len(rows)
    usable = [("DIS", "upheld"), ("DIS", "not upheld"), ("DIS,INC", "not upheld")]
    expected = {
        str(n) for n, (type, _, verdict, _) in enumerate(kinds) if (type, verdict) in usable
    }
    assert set(used["id"]) == expected
    assert set(excluded["id"]) == set(map(str, range(len(kinds)))) - expected
