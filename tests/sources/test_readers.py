import json

import pytest

from mmic.dataset.demo.drawing import scene
from mmic.dataset.filter import AMBIGUOUS, AWAITING, CLOSED, exclusion_reasons
from mmic.errors import MmicError
from mmic.settings import Filter, Layout
from mmic.sources.attachments import key_attachments
from mmic.sources.reading import read_labelled, read_unlabelled
from tests.making import encoded, write_complaints, write_rows


@pytest.fixture
def export(tmp_path):
    (tmp_path / "export/shots").mkdir(parents=True)
    for name in ("a.png", "b, c.png"):
        (tmp_path / "export/shots" / name).write_bytes(encoded(scene(len(name), False)))

    def read(*rows, images=None):
        path = write_complaints(tmp_path / "export/complaints.csv", *rows)
        return read_labelled(path, "real411", Layout(), images)

    return read


def test_fakeddit_true_is_not_misinformation(tmp_path):
    rows = [
        {"id": "935475", "2_way_label": 1, "6_way_label": 0, "linked_submission_id": ""},
        {"id": "4808e2", "2_way_label": 0, "6_way_label": 4, "linked_submission_id": "935475"},
    ]
    path = write_rows(tmp_path / "t.csv", rows, clean_title="a title", subreddit="psbattle_artwork")
    (tmp_path / "public_image_set").mkdir()
    (tmp_path / "public_image_set/4808e2.jpg").touch()
    posts = read_labelled(path, "fakeddit", Layout())
    assert list(posts["label"]) == [0, 1]
    assert list(posts["label_6"]) == [0, 4]
    assert list(posts["group"]) == ["935475", "935475"]
    assert list(posts["images"].map(len)) == [0, 1]
    assert "psbattle" not in posts.to_csv()


@pytest.mark.parametrize(
    ("types", "status", "verdict", "reason"),
    [
        ("DIS", "RSV", "upheld", ""),
        ("mis- or disinformation", "Resolved", "Not Upheld", ""),
        ("HATE", "RSV", "upheld", "complaint type: hate speech"),
        ("Journalist Harrassment; inc", "RCV", "", "complaint type: incitement, harassment"),
        ("DIS, HATE", "RSV", "upheld", AMBIGUOUS),
        ("['Hate speech' and 'DIS']", "RSV", "not upheld", ""),
        ("DIS", "RSV", "", CLOSED),
        ("DIS", "Resolved - Out of Scope", "", CLOSED),
        ("DIS", "Escalated - Rejected", "", CLOSED),
        ("DIS", "Escalated", "", AWAITING),
        ("DIS", " dcc ", "", AWAITING),
    ],
)
def test_each_complaint_is_used_or_has_its_reason(export, types, status, verdict, reason):
    posts = export({"complaint_type": types, "status": status, "verdict": verdict})
    assert list(exclusion_reasons(posts, Filter())) == [reason]


def test_an_unknown_complaint_type_is_refused(export):
    with pytest.raises(MmicError, match='row 3: complaint type "DISCO" is not known'):
        export({}, {"complaint_type": "DISCO"})


def test_a_complainants_details_are_struck_out_of_the_text(export):
    details = {"name": "Ann Example", "email": "ann@example.org", "phone": "+27820001234"}
    reason = "Fake! From ann example, ANN@example.org, 082 000 1234"
    assert (
        export(details | {"reason": reason})["text"][0]
        == "Fake! From [redacted], [redacted], [redacted]"
    )


@pytest.mark.parametrize(
    ("details", "reason", "kept"),
    [
        ({"name": "Dr. Ann van Wyk"}, "A van is stuck. Mrs Van Wyk", "A van is stuck. [redacted]"),
        ({"name": "HOPE DLAMINI"}, "I hope not. Thanks hope", "I hope not. Thanks [redacted]"),
        ({"First name": "Ann", "Surname": "Wyk"}, "Annual fee? ann wyk", "Annual fee? [redacted]"),
        ({"name": "Eskom"}, "Eskom is cutting power", "Eskom is cutting power"),
        ({"name": "City of Tshwane"}, "Tshwane has no water", "Tshwane has no water"),
        ({"name": "Ann (Eskom)"}, "Eskom is bankrupt. Ann", "Eskom is bankrupt. [redacted]"),
        ({"name": "Ann Ward"}, "Ask Mrs Ward, or Ward", "Ask [redacted], or [redacted]"),
        ({"name": "THABO"}, "THABO saw it", "[redacted] saw it"),
        ({"name": "Hope"}, "Hope this is fake. Hope", "Hope this is fake. [redacted]"),
        ({"name": "Hope"}, "Hope was arrested", "[redacted] was arrested"),
        ({"name": "Anonymous"}, "Anonymous hacked it", "Anonymous hacked it"),
        ({"Email address": "a@example.org; b@example.org"}, "Hi B@example.org", "Hi [redacted]"),
        ({"Cell number": "825550100"}, "Ring +27 (0)82 555-0100", "Ring [redacted]"),
        ({"phone": "2.78256E+10"}, "Ring 082 555 0100", "Ring [redacted]"),
        ({"phone": "082 555 0100, 073 555 0102"}, "Ring 0735550102", "Ring [redacted]"),
        ({"phone": "+44 7700 900123"}, "Ring 07700 900123", "Ring [redacted]"),
        ({"phone": "0825550100"}, "Send a PIN to 0735550102", "Send a PIN to 0735550102"),
    ],
)
def test_they_go_however_they_are_written_and_nothing_else_does(export, details, reason, kept):
    assert export(details | {"reason": reason})["text"][0] == kept


def test_the_apis_nested_answer_is_read(tmp_path):
    row = {
        "complaint_ref": "A1",
        "status": {"id": 1, "code": "RES", "name": "Resolved"},
        "source": {"id": 1, "code": "WHT", "name": "WhatsApp"},
        "complaint_types": [{"id": 5, "code": "DIS", "reason": "Fares double. Ann"}],
        "complainant": {"name": "Ann Example"},
        "verdict": "upheld",
    }
    (tmp_path / "a.json").write_text(json.dumps({"data": {"count": 1, "rows": [row]}}))
    post = read_labelled(tmp_path / "a.json", "real411", Layout()).iloc[0]
    assert list(post[["id", "text", "platform", "closed"]]) == [
        "A1",
        "Fares double. [redacted]",
        "WhatsApp",
        True,
    ]


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("shots/a.png", ["a.png"]),
        (r".\Shots\A.PNG", ["a.png"]),
        (r"C:\Users\desk\export\shots\a.png", ["a.png"]),
        ("shots/b, c.png", ["b, c.png"]),
        ("shots/a.png; shots/b, c.png", ["a.png", "b, c.png"]),
        ("shots/a.png,shots/gone.png", ["a.png"]),
        ("elsewhere/shots/a.png", []),
        ("http://127.0.0.1/a.png", []),
        ("x" * 5000, []),
    ],
    ids=lambda value: str(value)[:30],
)
def test_attachments_are_found_as_people_write_them(export, cell, names):
    assert [path.name for path in export({"attachments": cell})["images"][0]] == names


def test_a_path_cannot_leave_the_tables_folder_unless_another_is_named(export, tmp_path):
    (tmp_path / "other.png").touch()
    (tmp_path / "export/link.png").symlink_to(tmp_path / "other.png")
    for cell in ("../other.png", str(tmp_path / "other.png"), "link.png"):
        with pytest.raises(MmicError, match=r"row 2: .* outside .*\n.*--images DIR"):
            export({"attachments": cell})
    assert export({"attachments": "../other.png"}, images=tmp_path)["images"][0] == [
        tmp_path / "other.png"
    ]


def test_too_many_attachments_are_refused(export):
    with pytest.raises(MmicError, match="more than 50 attachments"):
        export({"attachments": ";".join(["shots/a.png"] * 51)})


def test_what_is_not_a_picture_is_noted_and_the_post_stays(export, tmp_path):
    for name in ("clip.mp4", "voice.mp3", "page.jpg"):
        (tmp_path / "export" / name).write_text("<html>")
    with (tmp_path / "export/huge.png").open("wb") as file:
        file.truncate(100_000_001)
    cells = ["clip.mp4;shots/a.png", "voice.mp3", "page.jpg", "huge.png", "gone.jpg"]
    posts, _ = key_attachments(export(*({"attachments": cell} for cell in cells)))
    assert list(posts["images"].map(len)) == [1, 0, 0, 0, 0]
    assert list(posts["notes"].str.removeprefix("an attachment ")) == [
        *["is not a picture, a PDF or a recording"] * 3,
        "is over the limit of 100 MB",
        "was not found (gone.jpg)",
    ]


def test_posts_to_score_need_no_verdict_or_id_and_no_format_named(tmp_path):
    layouts = [("table", Layout()), ("real411", Layout())]
    table = write_rows(tmp_path / "a.csv", [{"text": "one"}, {"text": "two"}])
    complaints = write_complaints(tmp_path / "b.csv", {"verdict": "whatever"})
    assert list(read_unlabelled(table, layouts)["id"]) == ["row 2", "row 3"]
    assert list(read_unlabelled(complaints, layouts)["text"]) == ["text 0"]
    assert list(read_unlabelled(tmp_path, layouts)["id"]) == ["a.csv", "b.csv"]


def test_the_real_complaints_are_all_accounted_for(real_data):
    posts = read_labelled(real_data / "complaints/complaints.csv", "real411", Layout())
    reasons = exclusion_reasons(posts, Filter()).str.partition(":")[0]
    counts = {"": 719, "complaint type": 60, AWAITING: 28, CLOSED: 12}
    assert reasons.value_counts().to_dict() == counts
    assert posts.loc[reasons == "", "label"].sum() == 341
