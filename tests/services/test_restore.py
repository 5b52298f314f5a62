"""`mmic restore` with the real DVC and MLflow, on runs that are recorded without training."""

import shutil

import pytest
from typer import Typer

from mmic.adapters.commands import commit, dvc, git
from mmic.adapters.dvc_cache import ObjectCache
from mmic.cli.restore import restore
from mmic.dataset.raw import RawSource
from mmic.errors import MmicError
from mmic.experiments.history import Decision, History, Run
from mmic.files import digest_file, digest_folder, write_json, write_text
from mmic.project import Project
from mmic.services.restore import MissingDataError, restore_run
from mmic.settings import read_yaml
from mmic.storage.params import editing
from mmic.tracking.provenance import provenance
from mmic.tracking.runs import Logbook
from tests.making import claims, write_export

RUN_FIELDS = {
    "model": "mmic+",
    "name": "mmic+",
    "setting": "local",
    "demo": False,
    "candidate": True,
    "placeholders": [],
    "for_local": True,
    "fine_tuned": False,
    "precision": "fp32",
    "settings": {},
    "encoders": [],
    "data": {},
    "exports": [],
    "curve": [],
    "validation": {"target": {}, "sources": {}},
    "test": {},
}


def add_batch(mmic, directory, seed):
    mmic("add", "real411", write_export(directory / f"{seed}.csv", claims(4, seed)))
    return Project.find()


def create_run(project, key):
    return Run(key=key, **RUN_FIELDS, **provenance(project).model_dump())


def register_run(project, key):
    write_json(project.registry / key / "run.json", create_run(project, key).model_dump())
    History(project.registry).record(key, Decision(action="promoted", reason="test"))


def list_batches(root):
    return list(RawSource(root / "data/raw/real411").batches)


def test_restore_reads_the_cache_and_leaves_the_project_unchanged(mmic, tmp_path, capsys):
    project = add_batch(mmic, tmp_path, 1)
    write_text(project.placeholders / "logo.txt", "logo")
    commit(project.root, "Add a placeholder", ["placeholders"])
    first_params = project.params.read_text()
    run_id = Logbook(project).log_training(create_run(project, "unregistered"))
    with editing(project.params) as params:
        params["train"]["seed"] = 7
    add_batch(mmic, tmp_path, 2)
    register_run(project, "second")
    add_batch(mmic, tmp_path, 3)
    original_digest = digest_folder(project.root)
    app = Typer()
    app.command()(restore)

    app([run_id, str(tmp_path / "first")], standalone_mode=False)
    app(["champion", str(tmp_path / "second")], standalone_mode=False)

    assert "real411: 2 batches" in capsys.readouterr().out
    assert list_batches(tmp_path / "first") == [1]
    assert (tmp_path / "first/params.yaml").read_text() == first_params
    assert (tmp_path / "first/placeholders/logo.txt").read_text() == "logo"
    assert git(tmp_path / "first", "status", "--porcelain") == ""
    assert "0001" not in git(tmp_path / "first", "ls-files")
    assert read_yaml(tmp_path / "second/params.yaml")["train"]["seed"] == 7
    assert digest_folder(project.root) == original_digest


def test_restore_searches_every_remote_and_reports_missing_files(mmic, tmp_path):
    project = add_batch(mmic, tmp_path, 1)
    register_run(project, "first")
    dvc(project.root, "remote", "add", "unusable", "unsupported-path")
    write_text(project.root / "unsupported-path", "not a directory")
    dvc(project.root, "remote", "add", "backup", "../backup")
    dvc(project.root, "push", "--remote", "backup")
    shutil.rmtree(project.root / ".dvc/cache")

    restore_run(project, "1", tmp_path / "restored")
    table = "data/raw/real411/0001/posts.parquet"
    assert digest_file(tmp_path / "restored" / table) == digest_file(project.root / table)
    assert "remote" not in (tmp_path / "restored/.dvc/config").read_text()

    remote = ObjectCache(tmp_path / "backup")
    listing_id = read_yaml(project.raw / "real411.dvc")["outs"][0]["md5"]
    object_path = remote.get_path(remote.read_listing(listing_id)["0001/posts.parquet"])
    object_path.unlink()
    object_path.write_text("damaged")
    with pytest.raises(MissingDataError, match="never pushed") as raised:
        restore_run(project, "1", tmp_path / "incomplete")
    assert [file.path for file in raised.value.files] == [table]

    object_path.unlink()
    mmic("remove", "real411", "s1-0")
    with pytest.raises(MissingDataError, match="`mmic purge` erases every version"):
        restore_run(project, "1", tmp_path / "incomplete")
    assert not (tmp_path / "incomplete").exists()


@pytest.mark.parametrize(
    ("reference", "directory", "message"),
    [
        ("champion", "new", "no champion yet"),
        ("3", "new", "no version 3"),
        ("latest", "new", "RUN must be"),
        ("a" * 32, "new", "mlflow.db does not exist"),
        ("champion", "project/new", "inside the project"),
        ("champion", ".", "already exists"),
    ],
)
def test_restore_rejects_invalid_arguments(mmic, tmp_path, reference, directory, message):
    original_digest = digest_folder(tmp_path)
    with pytest.raises(MmicError, match=message):
        restore_run(Project.find(), reference, tmp_path / directory)
    assert digest_folder(tmp_path) == original_digest
