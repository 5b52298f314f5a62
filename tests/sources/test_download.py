import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import gdown
import pandas as pd
import pytest

from mmic.cli import init
from mmic.cli.commands import app
from mmic.dataset.demo import write_fakeddit
from mmic.dataset.demo.drawing import scene
from mmic.dataset.raw import RawSource
from mmic.errors import MmicError
from mmic.media.fingerprints import fingerprint
from mmic.settings import Layout
from mmic.sources import fetching
from mmic.sources.download import TABLES, download_sample
from mmic.sources.reading import read_labelled
from mmic.sources.sampling import sample_local
from tests.making import encoded, notice

REMOVED = encoded(scene(999, garish=True))
BAD = ["dead", "page", "removed", "huge", "slow", "broken"]


class Handler(BaseHTTPRequestHandler):
    """The first part of a path says how the server behaves."""

    def do_GET(self):
        host, (kind, name) = self.server, self.path.strip("/").split("/")
        host.requests.append((self.path, time.monotonic()))
        picture = encoded(scene(hash(name), garish=False), "JPEG")
        if kind == "tables":
            self.answer(200, host.tables[name])
        elif kind == "busy" and len(host.requests) == 1:
            self.answer(429, b"", {"Retry-After": name})
        elif kind in ("403", "429") and not host.is_open:
            self.answer(int(kind), b"")
        elif kind == "region" and not host.is_open:
            self.answer(200, encoded(notice("Content not viewable in your region")))
        elif kind == "slow":
            self.answer(200, b"")
            with suppress(OSError):
                for start in range(0, len(picture), 500):
                    self.wfile.write(picture[start : start + 500])
                    time.sleep(0.1)
        else:
            host.active.add(self)
            host.peak = max(host.peak, len(host.active))
            time.sleep(0.03)
            host.active.remove(self)
            bodies = {"page": b"<html>", "removed": REMOVED, "huge": picture + bytes(300_000)}
            self.answer({"dead": 404, "broken": 500}.get(kind, 200), bodies.get(kind, picture))

    def answer(self, status, body, headers=()):
        self.send_response(status)
        for header in dict(headers).items():
            self.send_header(*header)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def host(monkeypatch):
    limits = {"SECONDS_BETWEEN_REQUESTS": 0, "FIRST_PAUSE_SECONDS": 0.001}
    for name, value in (limits | {"MAX_BYTES": 250_000, "MAX_SECONDS": 1}).items():
        monkeypatch.setattr(fetching, name, value)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.active, server.peak = [], set(), 0
        server.is_open = False
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def publish(host, kinds):
    """Tables of 120 posts: half true, a third false connection and a sixth manipulated."""
    classes = [0, 0, 0, 2, 2, 4] * 20
    table = pd.DataFrame(
        {
            "id": [f"{kinds[n // 6 % len(kinds)]}{n}" for n in range(120)],
            "clean_title": "a title",
            "image_url": [f"{host.url}/{kinds[n // 6 % len(kinds)]}/{n}" for n in range(120)],
            "2_way_label": [int(kind == 0) for kind in classes],
            "6_way_label": classes,
        }
    )
    host.tables = {
        name: table[n::3].to_csv(sep="\t", index=False).encode() for n, name in enumerate(TABLES)
    }


def download(host, folder, count, seed=0):
    return download_sample(f"{host.url}/tables", count, seed, folder, [fingerprint(REMOVED).hash])


def test_bad_links_are_replaced_within_their_class_and_politely(host, tmp_path):
    publish(host, [*BAD, *["good"] * 14])
    posts = download(host, tmp_path, 72)
    assert Counter(posts["label_6"]) == {0: 36, 2: 24, 4: 12}
    assert posts["id"].str.startswith("good").all()
    assert {path.split("/")[1] for path, _ in host.requests} >= set(BAD)
    assert 1 < host.peak <= fetching.CONNECTIONS_A_HOST


def test_a_second_download_fetches_only_what_is_new(host, tmp_path):
    publish(host, ["good", "dead"])
    first = download(host, tmp_path, 12)
    more = download(host, tmp_path, 24)
    assert set(first["id"]) < set(more["id"])
    assert max(Counter(path for path, _ in host.requests).values()) == 1
    assert set(download(host, tmp_path, 12, seed=1)["id"]) != set(first["id"])


def test_retry_after_is_honoured(host):
    assert fetching.Fetcher().get(f"{host.url}/busy/1")
    (_, refused), (_, retried) = host.requests
    assert retried - refused >= 1


def test_a_very_long_pause_ends_the_download(host):
    with pytest.raises(MmicError, match="pause of 60 minutes"):
        fetching.Fetcher().get(f"{host.url}/busy/3600")


def test_a_host_that_always_fails_ends_the_download(host, tmp_path):
    publish(host, ["broken"])
    with pytest.raises(MmicError, match="in a row have failed"):
        download(host, tmp_path, 60)


@pytest.mark.parametrize(
    ("kind", "cause"), [("403", "403"), ("429", "429"), ("region", "in your region")]
)
def test_a_refusal_ends_the_download_and_no_link_is_given_up(host, tmp_path, kind, cause):
    publish(host, [kind])
    with pytest.raises(MmicError, match=cause):
        download(host, tmp_path, 120)
    host.is_open = True
    assert len(download(host, tmp_path, 120)) == 120


def test_the_official_tables_come_through_drive(host, tmp_path, monkeypatch):
    publish(host, ["good"])
    listing = [SimpleNamespace(id=name, path=f"multimodal_only_samples/{name}") for name in TABLES]
    monkeypatch.setattr(gdown, "download_folder", lambda *_, **__: listing)
    monkeypatch.setattr(
        gdown, "download", lambda id, output, **_: (tmp_path / output).write_bytes(host.tables[id])
    )
    assert len(download_sample(None, 6, 0, tmp_path, [])) == 6


def test_when_drive_refuses_the_user_is_told_how_to_carry_on(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise gdown.exceptions.FileURLRetrievalError("Too many users have viewed this file")

    monkeypatch.setattr(gdown, "download_folder", refuse)
    with pytest.raises(MmicError, match=r"(?s)Too many users.*in a browser.*--tables FOLDER"):
        download_sample(None, 6, 0, tmp_path, [])


def test_the_command_goes_from_nothing_to_an_added_source(host, tmp_path, monkeypatch, capsys):
    publish(host, ["good", "dead"])
    init.create(tmp_path)
    monkeypatch.chdir(tmp_path)
    app(
        ["download", "fakeddit", "--posts", "66", "--tables", f"{host.url}/tables"],
        standalone_mode=False,
    )
    assert "Only 60 posts of the 66" in capsys.readouterr().out
    assert list(RawSource(tmp_path / "data/raw/fakeddit").rows()["images"].map(len)) == [1] * 60


def test_a_local_copy_is_sampled_in_the_same_way(tmp_path):
    posts = read_labelled(write_fakeddit(tmp_path, pictured=2), "fakeddit", Layout())
    chosen = sample_local(posts, 30, 0, [])
    assert len(chosen) == 30
    assert chosen["images"].map(len).min() == 1
    assert chosen["label"].mean() == pytest.approx(posts["label"].mean(), abs=0.05)
