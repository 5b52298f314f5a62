"""The retry predicate, on the errors that the real clients raise against a loopback server."""

import sqlite3
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
from huggingface_hub.errors import OfflineModeIsEnabled
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from prefect.states import Failed

from mmic.adapters.commands import ToolError, dvc, git
from mmic.errors import MmicError
from mmic.features.hub import loading
from tasks.retries import RETRIES

DISCONNECT = 0
CASES = [(503, True), (500, True), (429, True), (DISCONNECT, True), (401, False), (404, False)]


class StatusHandler(BaseHTTPRequestHandler):
    """Responds with the status that is the first segment of the request's path."""

    def send_status(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status = int(self.path.split("/")[1])
        if status != DISCONNECT:
            self.send_response(status)
            self.send_header("Content-Length", "0")
            self.end_headers()

    do_GET = do_HEAD = do_POST = do_PUT = send_status


@pytest.fixture(scope="module")
def server_url():
    with ThreadingHTTPServer(("127.0.0.1", 0), StatusHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(autouse=True)
def disable_backoff(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    root = tmp_path_factory.mktemp("repository")
    dvc(root, "init", "--no-scm")
    (root / "posts.txt").write_text("a post")
    dvc(root, "add", "posts.txt")
    return root


def is_retried(error):
    return RETRIES["retry_condition_fn"](None, None, Failed(data=error))


@pytest.mark.parametrize(("status", "expected"), CASES)
def test_download_error(server_url, tmp_path, status, expected):
    endpoint = f"{server_url}/{status}"
    with pytest.raises(MmicError) as caught, loading("org/model"):
        huggingface_hub.hf_hub_download(
            "org/model", "config.json", endpoint=endpoint, cache_dir=tmp_path, token=False
        )
    assert is_retried(caught.value) == expected


@pytest.mark.parametrize("client_retries", ["0", "1"])
@pytest.mark.parametrize(("status", "expected"), CASES)
def test_mlflow_rest_error(server_url, monkeypatch, client_retries, status, expected):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", client_retries)
    with pytest.raises(MlflowException) as caught:
        MlflowClient(f"{server_url}/{status}").get_experiment("1")
    assert is_retried(caught.value) == expected


@pytest.mark.parametrize(("status", "expected"), [(503, True), (DISCONNECT, True), (401, False)])
def test_dvc_push_error(server_url, repository, status, expected):
    config = f"[core]\nremote = mock\n['remote \"mock\"']\nurl = {server_url}/{status}\n"
    (repository / ".dvc/config.local").write_text(config)
    with pytest.raises(ToolError, match="failed to transfer") as caught:
        dvc(repository, "push")
    assert is_retried(caught.value) == expected


def test_git_lock_is_retried_but_not_a_missing_path(tmp_path):
    git(tmp_path, "init")
    with pytest.raises(ToolError) as missing_path:
        git(tmp_path, "add", "absent")
    (tmp_path / ".git/index.lock").touch()
    with pytest.raises(ToolError) as locked:
        git(tmp_path, "add", ".")
    assert not is_retried(missing_path.value)
    assert is_retried(locked.value)


def test_locked_mlflow_database_is_retried_but_not_a_damaged_one(tmp_path):
    client = MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    client.search_experiments()
    # MLflow sets a busy timeout of 20 s, so the lock is provoked on a connection without one.
    with (
        closing(sqlite3.connect(tmp_path / "mlflow.db", autocommit=True)) as holder,
        closing(sqlite3.connect(tmp_path / "mlflow.db", timeout=0)) as waiter,
    ):
        holder.execute("BEGIN EXCLUSIVE")
        with (
            pytest.raises(MlflowException) as locked,
            client._tracking_client.store.ManagedSessionMaker(),
        ):
            waiter.execute("DELETE FROM runs")
        holder.execute("DROP TABLE experiment_tags")
        holder.execute("COMMIT")
    with pytest.raises(MlflowException) as damaged:
        client.search_experiments()
    assert is_retried(locked.value)
    assert not is_retried(damaged.value)


@pytest.mark.parametrize(
    "error",
    [
        MmicError("posts.csv, row 3: connection reset"),
        RuntimeError("mat1 and mat2 shapes cannot be multiplied"),
        NotImplementedError(),
        KeyError("label"),
        FileNotFoundError("posts.csv"),
        MlflowException("Invalid model name"),
        OfflineModeIsEnabled(),
    ],
    ids=lambda error: type(error).__name__,
)
def test_user_and_programming_errors_are_not_retried(error):
    assert not is_retried(error)
