"""`mmic add` and `mmic remove`, stopped at each of their file operations in turn."""

import errno
import multiprocessing
import os
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import pytest

from mmic.adapters import commands
from mmic.cli.commands import app
from mmic.dataset.raw import RawSource
from mmic.project import Project
from mmic.services import raw_store
from mmic.sources.formats import FORMATS
from mmic.transaction import DRAFT
from tests.making import photograph, write_complaints

TAKE_SPACE = {"open", "os.mkdir", "os.link", "os.rename", "subprocess.Popen"}
CHANGES = TAKE_SPACE | {"os.remove", "os.rmdir"}
COMMANDS = {
    "a first add": ["add", "real411", "../c.csv", "--name", "other"],
    "a later add": ["add", "real411", "../b.csv"],
    "a post's removal": ["remove", "real411", "C0"],
    "a batch's removal": ["remove", "real411", "--batch", "1"],
    "a source's removal": ["remove", "real411"],
}


def interrupted(root, arguments, fault, at, pointers):
    """Runs in a process of its own. Its exit code is 0 if the command ended before that point."""
    operations = count(1)

    def strike(event, details):
        if event not in CHANGES or (event == "open" and not details[2] & (os.O_WRONLY | os.O_RDWR)):
            return
        if (number := next(operations)) == at and fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if number >= at and event in TAKE_SPACE:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def dvc(folder, command, *_):
        """What the real one wrote for this very change: it is too slow to run hundreds of times."""
        for name, text in pointers.items():
            if command == "add" and (folder / "data/raw" / name).with_suffix("").exists():
                (folder / "data/raw" / name).write_text(text)
        return "cache"

    os.chdir(root)
    raw_store.dvc, raw_store.is_busy, sys.dont_write_bytecode = dvc, lambda _: False, True
    sys.addaudithook(strike)
    try:
        app(arguments, standalone_mode=False)
    except OSError:
        os._exit(1)
    os._exit(int(next(operations) > at))


def state(root):
    """As the next command finds it."""
    os.chdir(root)
    project = Project.find()
    assert not (root / DRAFT).exists()
    files = [path for path in project.raw.rglob("*") if path.is_file()]
    return project.params.read_text(), {
        # A batch's own file says when it was added.
        str(path.relative_to(root)): path.name == "batch.json" or path.read_bytes()
        for path in files
    }


@pytest.fixture(scope="module")
def desk(new_project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("interrupted")
    photograph(0).save(folder / "a.png")
    write_complaints(folder / "a.csv", {"attachments": "a.png"}, {})
    write_complaints(folder / "b.csv", {}, {"verdict": "not upheld"}, {"attachments": "a.png"})
    write_complaints(folder / "c.csv", {"attachments": "a.png"})
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(shutil.copytree(new_project, folder / "before"))
        for export in ("a.csv", "c.csv"):
            app(["add", "real411", f"../{export}"], standalone_mode=False)
    return folder


@pytest.mark.parametrize("name", COMMANDS)
def test_the_store_is_as_before_or_as_after(desk, name, monkeypatch):
    def fresh():
        monkeypatch.chdir(desk)
        shutil.rmtree(desk / "trial", ignore_errors=True)
        return shutil.copytree(desk / "before", desk / "trial", ignore=unneeded)

    unneeded = None
    monkeypatch.chdir(root := fresh())
    before = state(root)
    app(COMMANDS[name], standalone_mode=False)
    after, pointers = state(root), {p.name: p.read_text() for p in root.glob("data/raw/*.dvc")}
    assert after != before
    if pointers:
        assert (
            commands.dvc(root, "status", "--json", *map(str, root.glob("data/raw/*.dvc"))) == "{}\n"
        )

    unneeded = shutil.ignore_patterns(".git", "cache", "*.py")
    processes = multiprocessing.get_context("forkserver")
    formats = [f"mmic.sources.formats.{entry.partition(':')[0]}" for entry in FORMATS.values()]
    libraries = ["bs4", "pyarrow.dataset", "pyarrow.parquet", "pyarrow.pandas_compat"]
    processes.set_forkserver_preload(
        ["mmic.services.remove", "mmic.services.add", *formats, *libraries, __name__]
    )
    for fault in ("kill", "full disk"):
        seen = []
        for at in count(1):
            arguments = (fresh(), COMMANDS[name], fault, at, pointers)
            (process := processes.Process(target=interrupted, args=arguments)).start()
            process.join()
            found = state(root)
            assert found in (before, after), (fault, at)
            seen.append(found == after)
            if process.exitcode == 0:
                break
        assert len(seen) > 20 and not seen[0] and seen[-1]


def test_what_an_earlier_release_left_half_done_is_cleared(mmic, tmp_path):
    raw, export = Project.find().raw, write_complaints(tmp_path / "a.csv", {}, {})
    (raw / "real411.dvc").touch()
    mmic("add", "real411", export)
    left = shutil.copytree(raw / "real411/0001", raw / "real411/.0123456789ab.partial")
    mmic("remove", "real411", "C0")
    assert not Path(left).exists() and list(RawSource(raw / "real411").rows()["id"]) == ["C1"]
