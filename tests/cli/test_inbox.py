import threading
import time

import pytest

from mmic.dataset.stored import desk_posts
from mmic.errors import MmicError
from mmic.files import write_text
from mmic.project import Project
from mmic.services import inbox as inbox_service
from mmic.services.inbox import empty_inbox, mark_refusals_reported
from mmic.sources.inbox import Inbox
from mmic.storage.params import editing
from tests.making import claims, flipped, photograph, write_complaints, write_export, write_rows


def test_an_export_that_is_still_arriving_waits_with_those_after_it(tmp_path):
    first, second, _ = (write_export(tmp_path / f"{n}.csv", claims(2, n)) for n in range(3))
    threading.Timer(0.2, second.write_text, ["more"]).start()
    assert Inbox(tmp_path).settled(0.6) == [first]


def test_a_table_waits_for_its_attachments(tmp_path):
    write_export(tmp_path / "monday.csv", claims(2, 0))
    (tmp_path / "attachments").mkdir()
    threading.Timer(0.2, (tmp_path / "attachments/a.png").touch).start()
    assert Inbox(tmp_path).settled(0.6) == []
    time.sleep(0.1)
    assert Inbox(tmp_path).settled(0.1) == [tmp_path / "monday.csv"]


def test_an_export_never_overwrites_one_of_the_same_name(tmp_path):
    for seed in range(2):
        inbox = Inbox(tmp_path)
        export = write_export(tmp_path / "a.csv", claims(2, seed))
        inbox.move_export(export, inbox.find_destination(export, "done"), "")
    assert len({path.read_text() for path in tmp_path.glob("done/*/a.csv")}) == 2


@pytest.fixture
def project(mmic, stub_dvc):
    return Project.find()


def test_a_bad_export_is_set_aside_and_the_rest_go_on(project):
    inbox, rows = project.inbox, claims(4, 0)
    write_export(inbox / "1.csv", rows)
    write_complaints(inbox / "2.csv", {"verdict": "phone me on 082 555 0199"})
    write_export(inbox / "3.csv", flipped(rows[:1]))
    write_complaints(inbox / "4/export.csv", {"attachments": "a.png"})
    photograph(0).save(inbox / "4/a.png")
    (inbox / "5.zip").write_bytes(b"PK")
    (inbox / "~$1.xlsx").write_bytes(b"Excel's lock")

    (inbox / "6.docx").write_bytes(b"a letter")
    (inbox / "7.csv").write_text("C9,Ann Example,ann@example.org\n")

    report = empty_inbox(project, settle=0)
    taken = report.lines
    refusals = report.refusals
    said = "\n".join(taken + refusals)
    posts = desk_posts(Project(project.root))
    assert list(posts["label"]) == [1, 1, 0, 1, 1] and len(posts["images"][4]) == 1
    assert list(posts["latest_batch"]) == [2, 1, 1, 1, 3]
    assert len(refusals) == 3 and "6.docx" in taken[-1] and "verdict has changed on 1" in said
    assert "0199" not in said and "s0-0" not in said and "Ann" not in said
    assert "row 2: verdict" in refusals[0] and "Add it under real411.verdicts" in refusals[0]
    assert "row 2" in next(inbox.glob("refused/*/2.csv.note.txt")).read_text()
    assert {path.name for path in inbox.glob("*/*/?.???")} == {
        "1.csv",
        "2.csv",
        "3.csv",
        "5.zip",
        "7.csv",
    }
    assert list(inbox.glob("done/*/4/a.png"))
    mark_refusals_reported(project)
    assert empty_inbox(project, settle=0).lines[:1] == ["The inbox holds no new export."]


def test_no_report_names_the_people_in_a_chat(project):
    write_text(project.inbox / "WhatsApp Chat with Thandi.zip", "damaged")
    write_text(project.inbox / "WhatsApp Chat - Thandi/photo.jpg", "not named by any table")
    report = empty_inbox(project, 0)
    lines = report.lines
    (refusal,) = report.refusals
    assert "A chat was REFUSED" in refusal and "were not taken" in lines[-1]
    assert "Thandi" not in " ".join([*lines, refusal])


def list_stored_ids(project):
    project = Project(project.root)
    return [] if project.is_demo else list(desk_posts(project)["id"])


def test_a_refused_directory_stores_none_of_its_tables(project):
    write_export(project.inbox / "monday/1.csv", claims(2, 0))
    write_complaints(project.inbox / "monday/2.csv", {"verdict": "partly upheld"})
    (refusal,) = empty_inbox(project, settle=0).refusals
    assert refusal.startswith("monday was REFUSED")
    assert list_stored_ids(project) == []
    assert not list(project.raw.glob("*/*"))


def test_a_table_in_a_directory_can_correct_the_one_before_it(project):
    write_export(project.inbox / "monday/1.csv", claims(2, 0))
    write_rows(project.inbox / "monday/2.csv", [{"id": "s0-0", "verdict": "upheld"}])
    assert empty_inbox(project, settle=0).refusals == []
    assert list(desk_posts(Project(project.root))["label"]) == [1, 1]


@pytest.mark.parametrize(
    "params",
    [
        {"trian": {}},
        {"real411": {"columns": {"txet": "Message"}}},
        {"ingest": {"sources": {"tips": {"format": "tabel", "local": True}}}},
        {"ingest": {"sources": {"tips": {"format": "table", "local": True}}}},
    ],
    ids=["unknown key", "unknown field", "unknown format", "missing source"],
)
def test_a_fault_in_the_project_leaves_a_valid_export_in_the_inbox(project, params):
    export = write_export(project.inbox / "monday.csv", claims(2, 0))
    with editing(project.params) as stored_params:
        stored_params.update(params)
    with pytest.raises(MmicError, match=r"params\.yaml"):
        empty_inbox(Project(project.root), settle=0)
    assert list(project.inbox.iterdir()) == [export]


def test_a_programming_error_leaves_its_export_and_the_others_are_added(project, monkeypatch):
    read_labelled = inbox_service.read_labelled

    def read_or_fail(path, *arguments):
        return {}["bug"] if path.name == "1.csv" else read_labelled(path, *arguments)

    monkeypatch.setattr(inbox_service, "read_labelled", read_or_fail)
    export = write_export(project.inbox / "1.csv", claims(1, 0))
    write_export(project.inbox / "2.csv", claims(1, 1))
    report = empty_inbox(project, settle=0)
    assert "1.csv stays in the inbox" in report.errors[0]
    assert report.refusals == []
    assert export.exists()
    assert list_stored_ids(project) == ["s1-0"]


def test_a_refusal_is_repeated_until_a_run_has_reported_it(project):
    write_complaints(project.inbox / "odd.csv", {"verdict": "partly upheld"})
    (refusal,) = empty_inbox(project, settle=0).refusals
    assert empty_inbox(project, settle=0).refusals == [refusal]
    mark_refusals_reported(project)
    assert empty_inbox(project, settle=0).refusals == []


@pytest.mark.parametrize(
    ("rows", "expected_hint"),
    [
        ([{"id": "n", "Message": "Taxi fares double soon"}], "ingest.sources.inbox.columns.text"),
        ([{"id": "n", "text": "Fares", "label": "1"}], "ingest.sources.inbox.verdicts"),
        ([{"id": "n", "text": "Fares", "label": "odd"}], "table.verdicts"),
        ([{"id": "n", "text": "x", "label": "fake", "verdict": "real"}], "inbox.columns.label"),
        ([{"id": "n", "text": "x", "image": "../../params.yaml"}], "in a directory with"),
        ([{"id": n, "text": f"Other subject{n}"} for n in range(4)], "ids that are not in use"),
    ],
)
def test_a_hint_names_no_command_line_option(project, rows, expected_hint):
    write_rows(project.inbox / "1.csv", [{"id": n, "text": f"Stored claim{n}"} for n in range(4)])
    empty_inbox(project, settle=0)
    write_rows(project.inbox / "2.csv", rows)
    (refusal,) = empty_inbox(Project(project.root), settle=0).refusals
    note = next(project.inbox.glob("refused/*/2.csv.note.txt")).read_text()
    assert expected_hint in refusal
    assert expected_hint in note
    assert "--" not in refusal + note


def test_a_telegram_account_is_refused_without_naming_its_chats(project):
    chat = '{"name": "Piet Nel", "type": "personal_chat", "id": 2, "messages": []}'
    write_text(project.inbox / "result.json", f'{{"about": "", "chats": {{"list": [{chat}]}}}}')
    (refusal,) = empty_inbox(project, settle=0).refusals
    note = next(project.inbox.glob("refused/*/result.json.note.txt")).read_text()
    assert "Piet" not in refusal
    assert "Export only the chat" in note
    assert "--" not in note
