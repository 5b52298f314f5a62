"""The command line and the HTTP server, in the desk's project."""

import base64
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pandas as pd
import psutil
from inputs import COMPLAINTS, SCREEN, enlarged, screenshots
from pipeline import DESK, DESK_MODEL
from timing import WARM_UP, Cost, run

import mmic

POSTS = 32


def measure(folder: Path) -> Iterator[str]:
    project = folder / DESK
    status, repro, flow = (
        _median(folder / "demo", *command.split())
        for command in ("dvc status", "dvc repro", "mmic run")
    )
    yield f"dvc repro, nothing changed: {repro.seconds / status.seconds:.1f}× dvc status ({repro})"
    yield f"mmic run, nothing changed: {flow}"

    posts = screenshots(POSTS)
    screens = enlarged(posts, SCREEN, folder / "large")
    files = [own[0] for own in screens["images"]]
    pd.DataFrame({"image": files[:POSTS]}).to_csv(folder / "screens.csv", index=False)
    output = ["--output", folder / "queue.html"]
    # Outside the project, whose feature store has met these screenshots' messages.
    unseen = [folder, "mmic", "predict", "--model", DESK_MODEL]
    inside = [project, "mmic", "predict"]
    text = "Eskom will switch off the whole grid for three days from Friday"
    yield f"mmic predict, one text: {_median(*inside, '--text', text)}"
    yield f"mmic search, one text: {_median(project, 'mmic', 'search', '--text', text)}"
    for name, command in {
        "one screenshot": [*unseen, "--image", files[0]],
        f"{POSTS} screenshots": [*unseen, "screens.csv", *output],
        "the project's complaints": [*inside, COMPLAINTS, *output],
    }.items():
        yield f"mmic predict, {name}: {run(*command)}"

    texts = pd.read_csv(COMPLAINTS.parents[1] / "screenshot-text.csv")["text"][: len(posts)]
    requests = {
        "text": [{"text": text} for text in texts],
        "screenshot": [{"images": base64.b64encode(file.read_bytes()).decode()} for file in files],
    }
    with _server(project) as client:
        for kind, rows in requests.items():
            _ask(client, rows[:WARM_UP])
            alone = sum(_ask(client, [row]) for row in rows[WARM_UP:]) / POSTS
            together = _ask(client, rows[WARM_UP:]) / POSTS
            yield (
                f"One {kind} to the server: {alone / together:.1f}× its cost in a batch "
                f"({alone * 1000:.0f} against {together * 1000:.0f} ms)"
            )


def _median(*command: object) -> Cost:
    return sorted((run(*command) for _ in range(5)), key=lambda cost: cost.seconds)[2]


def _ask(client: httpx.Client, rows: list[dict[str, str]]) -> float:
    start = time.perf_counter()
    client.post("/invocations", json={"dataframe_records": rows}).raise_for_status()
    return time.perf_counter() - start


@contextmanager
def _server(project: Path) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = f"mlflow models serve -m {mmic.CHAMPION_URI} --env-manager local --port {port}"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = psutil.Popen(command.split(), cwd=project, **quiet)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600) as client:
            while server.poll() is None and not _is_up(client):
                time.sleep(0.5)
            yield client
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                process.kill()


def _is_up(client: httpx.Client) -> bool:
    try:
        return client.get("/ping").is_success
    except httpx.ConnectError:
        return False
