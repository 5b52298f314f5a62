"""A desk's nights, with a real Prefect server, schedule and worker."""

import re
import signal
import subprocess
import sys
from base64 import b64encode
from pathlib import Path
from types import SimpleNamespace

import httpx
import pandas as pd
import psutil
import pyarrow as pa
import pytest
from mlflow import MlflowClient

from mmic.adapters.commands import is_busy
from mmic.dataset.raw import RawSource
from mmic.features.store import Store
from mmic.files import digest
from mmic.sources.posts import read_posts
from mmic.storage.params import editing
from tests.making import claims, flipped, write_complaints, write_export
from tests.story import Story
from tests.workspace import Workspace, eventually, free_port

CONTACTS = ["0825550199", "thandi@example.org"]

story = Story()


def awaiting(count, seed):
    return [row | {"label": None} for row in claims(count, seed)]


@pytest.fixture(scope="module")
def desk(tmp_path_factory, lean_params):
    folder = tmp_path_factory.mktemp("desk")
    workspace = Workspace(folder / "project", lean_params)
    workspace.run("dvc", "remote", "add", "--default", "store", folder / "store")
    with editing(workspace.project.root / "prefect.yaml") as file:
        file["deployments"][0]["schedules"] = [{"interval": 20}]
    workspace.commit()
    rows = claims(300, 100) + awaiting(5, 101)
    rows[::9] = [row | {"text": " ".join([row["text"], *CONTACTS])} for row in rows[::9]]
    write_export(workspace.project.inbox / "monday.csv", rows)

    desk = SimpleNamespace(workspace=workspace, store=folder / "store", port=free_port())
    try:
        start_schedule(desk)
        yield desk
    finally:
        if desk.process.poll() is None:
            desk.process.terminate()
            desk.process.wait()


def start_schedule(desk):
    workspace = desk.workspace
    workspace.environment.pop("PREFECT_API_URL", None)
    desk.process = workspace.start("mmic", "schedule", "--port", desk.port, PYTHONUNBUFFERED="1")
    first = desk.process.stdout.readline()
    address, password = re.search(r"(http\S+) +Password: (\S+)", first).groups()
    assert "Scheduled" in desk.process.stdout.readline()
    login = {"Authorization": f"Basic {b64encode(password.encode()).decode()}"}
    login["Connection"] = "close"  # the server may drop one that is kept open
    desk.api = httpx.Client(base_url=f"{address}/api", headers=login, timeout=60)
    workspace.environment["PREFECT_API_URL"] = f"{address}/api"
    workspace.environment["PREFECT_API_AUTH_STRING"] = password


def runs(desk, **filters):
    return desk.api.post("/flow_runs/filter", json={"flow_runs": filters}).json()


def latest_failure(desk):
    failed = runs(desk, state={"type": {"any_": ["FAILED"]}})
    return max(failed, key=lambda run: run["end_time"])["state"]["message"]


def read_summary(desk):
    return desk.api.get("/artifacts/summary/latest").json()["data"]


def alias(desk, name):
    mlflow = MlflowClient(f"sqlite:///{desk.workspace.project.root}/mlflow.db")
    return str(mlflow.get_model_version_by_alias("mmic", name).version)


def add(desk, name, rows):
    """As the inbox would, without the wait for a file to settle."""
    desk.workspace.run("mmic", "add", "real411", write_export(desk.store.with_name(name), rows))


@story.step
def the_server_takes_only_its_password_and_its_own_origin(desk):
    assert httpx.post(f"{desk.api.base_url}flows/filter").status_code == 401
    for origin in ("https://example.org", str(desk.api.base_url).removesuffix("/api/")):
        allowed = desk.api.get("/health", headers={"Origin": origin}).headers
        assert ("access-control-allow-origin" in allowed) == ("127.0.0.1" in origin)


def running(desk):
    return runs(desk, state={"type": {"any_": ["RUNNING"]}}, deployment_id={"is_null_": False})


@story.step
def a_schedule_that_is_stopped_or_killed_in_mid_run_leaves_no_run_running(desk):
    assert "running already" in desk.workspace.run("mmic", "schedule", succeeds=False)
    for end in (signal.SIGTERM, signal.SIGKILL):
        (run,) = eventually(lambda: running(desk))
        if end == signal.SIGKILL:  # by now it is in a stage
            eventually(lambda run=run: runs(desk, parent_flow_run_id={"any_": [run["id"]]}))
        family = desk.process.children(recursive=True)
        desk.process.send_signal(end)
        desk.process.wait(60)
        start_schedule(desk)
        assert psutil.wait_procs(family, 0)[1] == []
        assert runs(desk, id={"any_": [run["id"]]})[0]["state_type"] in ("CRASHED", "FAILED")


@story.step
def the_schedule_turns_an_export_into_a_champion_and_a_queue(desk):
    (first,) = eventually(lambda: running(desk))
    desk.api.post(f"/deployments/{first['deployment_id']}/pause_deployment")
    while waiting := runs(desk, state={"type": {"any_": ["SCHEDULED"]}}):
        desk.api.delete(f"/flow_runs/{waiting[0]['id']}")
    ended = {"type": {"not_any_": ["RUNNING"]}}
    (done,) = eventually(lambda: runs(desk, id={"any_": [first["id"]]}, state=ended), 600)
    assert done["state_type"] == "COMPLETED", done["state"]["message"]

    project = desk.workspace.project
    assert alias(desk, "champion") == "1"
    assert len(pd.read_csv(project.reports / "queue.csv")) == 5
    assert "s101-0" in (project.reports / "queue.html").read_text()
    assert list(project.inbox.glob("done/*/monday.csv")) and list(desk.store.rglob("*.dir"))
    assert len(runs(desk, parent_flow_run_id={"any_": [first["id"]]})) >= 6
    summary = read_summary(desk)
    assert "#/models/mmic" in summary and "Version 1 has a test macro F1 of 0." in summary
    assert desk.workspace.run("git", "status", "--porcelain") == ""
    assert not re.search("inbox/|queue.(html|csv)", desk.workspace.run("git", "ls-files"))


@story.step
def a_night_with_nothing_new_changes_nothing(desk):
    def state():
        queue = desk.workspace.project.reports / "queue.html"
        return desk.workspace.run("git", "rev-parse", "HEAD"), queue.stat().st_mtime_ns

    before = state()
    said = desk.workspace.run("mmic", "run", "nightly")
    assert "No new model" in said and "promoted" not in said
    assert state() == before and len(desk.workspace.history.events) == 1


@story.step
def a_night_that_refuses_an_export_fails_with_the_reason_and_the_cure(desk):
    write_complaints(desk.workspace.project.inbox / "odd.csv", {"verdict": "partly upheld"})
    desk.workspace.run("mmic", "run", "nightly", succeeds=False)
    message = latest_failure(desk)
    assert 'odd.csv, row 2: verdict "partly upheld"' in message and "real411.verdicts" in message


@story.step
def uncommitted_settings_make_no_champion_but_the_queue_is_scored(desk):
    workspace = desk.workspace
    add(desk, "tuesday.csv", flipped(claims(30, 0)) + awaiting(2, 102))
    workspace.set({"train": {"seed": 1}})
    said = workspace.run("mmic", "run", "nightly", succeeds=False)
    assert read_summary(desk).startswith("- FAILED: Nothing was trained")
    assert "odd.csv" not in said  # The previous run has reported that refusal.
    assert "not committed: `train` in params.yaml" in said and len(workspace.history.events) == 1
    assert (
        "DRIFT: the champion is wrong" in said
        and (workspace.project.reports / "drift.svg").exists()
    )
    assert len(pd.read_csv(workspace.project.reports / "queue.csv")) == 7
    assert workspace.run("git", "status", "--porcelain") == " M params.yaml\n"
    workspace.run("git", "restore", "params.yaml")


@story.step
def a_flipped_batch_is_held_until_a_person_releases_it(desk):
    workspace = desk.workspace
    assert "`mmic remove real411 --batch 2`" in workspace.run("mmic", "run", "nightly")
    assert (alias(desk, "champion"), alias(desk, "challenger")) == ("1", "2")
    workspace.run("mmic", "release")
    assert "was promoted" in workspace.run("dvc", "repro", "register")
    assert alias(desk, "champion") == "2" and len(read_posts(workspace.project.posts)) == 330


@story.step
def a_run_names_the_data_that_it_learnt_and_gives_it_back(desk, tmp_path):
    workspace = desk.workspace
    mlflow = MlflowClient(f"sqlite:///{workspace.project.root}/mlflow.db")
    first, second = (mlflow.get_run(mlflow.get_model_version("mmic", n).run_id) for n in "12")
    assert "Champion" in second.info.run_name and "Champion" not in first.info.run_name
    tags = first.data.tags
    assert tags["data.real411.batches"] == "1" and tags["occasion"].endswith("nightly")
    pointer = f"{tags['mlflow.source.git.commit']}:data/raw/real411.dvc"
    assert tags["data.real411.md5"] in workspace.run("git", "show", pointer)

    workspace.run("mmic", "restore", first.info.run_id, tmp_path / "restored")
    assert list(RawSource(tmp_path / "restored/data/raw/real411").batches) == [1]


@story.step
def a_purged_post_is_nowhere_and_the_others_are_kept(desk, tmp_path):
    workspace, words = desk.workspace, claims(300, 100)[1]["text"]
    root, key = workspace.project.root, digest(words).encode()
    unused = Store(root / "data/features", "messages", {"encoder": "no longer in use"})
    unused.locate([digest(words)], lambda keys: [pa.table({"key": keys, "vector": [1.0]})])

    def holders():
        for path in filter(Path.is_file, [*root.rglob("*"), *desk.store.rglob("*")]):
            data = path.read_bytes()
            if data.startswith(b"PAR1"):
                data = pd.read_parquet(path).to_csv().encode()
            if words.encode() in data or key in data:
                yield path

    assert len(list(holders())) > 10
    assert "real411 s100-1:" in workspace.run("mmic", "purge", words[5:50].upper(), "--yes")
    assert list(holders()) == []
    assert len(pd.read_csv(next(root.glob("data/inbox/done/*/monday.csv")))) == 304
    workspace.run("mmic", "run", "nightly")
    assert len(read_posts(workspace.project.posts)) == 329 and list(holders()) == []
    workspace.run("git", "clone", ".", clone := tmp_path / "clone")
    workspace.run("dvc", "--cd", clone, "pull")
    assert len(read_posts(clone / "data/prepared/posts.parquet")) == 329


@story.step
def a_rollback_outlasts_a_checkout_and_the_next_night(desk):
    workspace = desk.workspace
    assert "version 1 again" in workspace.run("mmic", "rollback", 1)
    workspace.run("dvc", "checkout", "--force", "data/registry")
    assert "after a rollback" in workspace.run("mmic", "run", "nightly")
    assert alias(desk, "champion") == "1"


@story.step
def the_weekly_run_reports_the_study(desk):
    desk.workspace.run("mmic", "run", "weekly")
    assert "The latest report" in read_summary(desk)
    assert "Figure" in (desk.workspace.project.reports / "study.html").read_text()


@story.step
def a_failure_shows_with_its_cause_and_the_queue_is_still_written(desk):
    workspace, queue = desk.workspace, desk.workspace.project.reports / "queue.html"
    (workspace.project.root / "flows/ingest.py").write_text("raise OSError('the cause')")
    workspace.commit()
    queue.unlink()
    workspace.run("mmic", "run", "nightly", succeeds=False)
    assert "the cause" in latest_failure(desk) and queue.exists()
    assert re.match("- FAILED: .*the cause", read_summary(desk))


@story.step
def a_running_dvc_command_is_noticed(desk, tmp_path):
    (tmp_path / "dvc").write_text("input()")
    command, root = [sys.executable, tmp_path / "dvc", "repro"], desk.workspace.project.root
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE) as manual:
        assert is_busy(root) and not is_busy(tmp_path)
        manual.communicate(b"\n")
    assert not is_busy(root)


@story.step
def it_stops_cleanly_and_no_contact_details_reached_prefect_or_mlflow(desk):
    family = desk.process.children(recursive=True)
    desk.process.send_signal(signal.SIGINT)
    assert desk.process.wait(60) == 0 and psutil.wait_procs(family, 0)[1] == []

    root = desk.workspace.project.root
    files = [*root.glob(".prefect/*"), root / "mlflow.db", *root.glob("mlruns/**/*")]
    stored = b"".join(file.read_bytes() for file in files if file.is_file())
    assert b"await a verdict" in stored
    assert not any(contact.encode() in stored for contact in CONTACTS)


def test_a_desks_nights(request):
    story.run(request)
