"""The desk's pages and rulings with 20,000 complaints: when quiet, and during a nightly run.

The complaints are Fakeddit's titles, a quarter of them repeats. Give a new folder for the project.
"""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil
from filelock import FileLock

from mmic.desk import accounts
from mmic.project import Project
from mmic.services.desk_sync import sync_desk

COMPLAINTS, ROUNDS, PORT = 20_000, 30, 8499
PAGES = ["/", "/?order=teaching", "/?words=water", "/?page=400", "/history", "/overview"]


def make(root: Path) -> Project:
    tables = Path(os.environ["MMIC_REAL_DATA"], "fakeddit-titles").glob("*.tsv")
    titles = pd.concat(pd.read_csv(path, sep="\t") for path in sorted(tables))["clean_title"]
    texts = titles.dropna().drop_duplicates()[: COMPLAINTS * 3 // 4]
    texts = pd.concat([texts, texts[:500].sample(COMPLAINTS // 4, replace=True, random_state=0)])
    days = pd.date_range(end="today", periods=COMPLAINTS, freq="5min").strftime("%F")
    subprocess.run(["mmic", "init", root], check=True)
    rows = pd.DataFrame({"id": range(COMPLAINTS), "text": list(texts), "date": days})
    rows.to_csv(root / "tips.csv", index=False)
    subprocess.run(["mmic", "add", "table", "tips.csv"], cwd=root, check=True)
    project = Project(root)
    sync_desk(project)
    accounts.add_reviewer(project, "timer", "a password")
    return project


def measure(client: httpx.Client, title: str) -> None:
    seconds: dict[str, list[float]] = {}

    def timed(method: str, path: str, **options: object) -> httpx.Response:
        start = time.perf_counter()
        answer = client.request(method, path, **options)
        seconds.setdefault(path, []).append(time.perf_counter() - start)
        assert not answer.is_error
        return answer

    for _ in range(ROUNDS):
        first, *_ = [timed("GET", path) for path in PAGES]
        fields = re.findall(r'name="(csrf|claim|shown|seen)" value="(.*?)"', first.text)
        timed("POST", "/rule", data=dict(fields[::-1]) | {"verdict": "false"})
    print(title)
    for path, times in seconds.items():
        print(f"  {path}: median {np.median(times):.3f} s, slowest {max(times):.3f} s", flush=True)


def main(folder: str) -> None:
    project = make(Path(folder).resolve())
    cookies = {"mmic_desk": accounts.sign_in(project, "timer", "a password")}
    client = httpx.Client(base_url=f"http://127.0.0.1:{PORT}", cookies=cookies, trust_env=False)
    started = [psutil.Popen(["mmic", "desk", "--port", str(PORT)], cwd=project.root)]
    try:
        with FileLock(project.work / "desk.lock"):  # which holds the desk's own scoring back
            while not _answers(client):
                time.sleep(1)
            time.sleep(10)
            measure(client, "Quiet")
        started.append(psutil.Popen(["mmic", "run", "nightly"], cwd=project.root))
        time.sleep(10)
        measure(client, "While the desk scores them, and the nightly run works")
        assert started[-1].poll() is None
    finally:
        for process in [each for own in started for each in [own, *own.children(recursive=True)]]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _answers(client: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return client.get("/history").is_success
    return False


if __name__ == "__main__":
    main(*sys.argv[1:])
