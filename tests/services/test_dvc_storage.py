"""What scheduled runs leave in DVC's cache and remote. DVC is real, and the stages are stubs."""

import shutil
import sys

import pytest
from dvc.repo import Repo

from mmic.adapters.commands import commit, dvc, git
from mmic.adapters.dvc_cache import mark_shared_cache, open_cache
from mmic.adapters.dvc_lock import list_cached_outputs, read_object_ids
from mmic.files import write_text
from mmic.project import Project
from mmic.services.cache_pruning import prune_cache, record_outputs
from mmic.services.init import update_project
from mmic.storage.params import editing
from tasks.versions import save

# Each output holds the text of data/raw/posts/text, so the registry has copies of the models.
STAGE_SCRIPT = """
import sys
from pathlib import Path
for name in sys.argv[1:]:
    Path(name).mkdir(exist_ok=True)
    text = Path("data/raw/posts/text").read_text()
    Path(name, "rows").write_text(f"{name} {text}")
    Path(name, text if "registry" in name else "model").write_text(f"model {text}")
    if "registry" not in name:
        Path(name, "copy").write_text(text)
"""
PIPELINE = f"""
stages:
  train:
    cmd: {sys.executable} stage.py data/models
    deps: [data/raw]
    outs: [data/models]
  register:
    cmd: {sys.executable} stage.py data/registry
    deps: [data/models]
    outs: [data/registry: {{persist: true}}]
  study:
    cmd: {sys.executable} stage.py data/study data/study-features
    deps: [data/raw]
    outs: [data/study, data/study-features: {{persist: true}}]
"""


@pytest.fixture
def project(new_project, tmp_path, monkeypatch):
    root = shutil.copytree(new_project, tmp_path / "project")
    monkeypatch.chdir(root)
    with Repo() as repo, repo.config.edit() as config:
        config["remote"]["backup"] = {"url": str(tmp_path / "remote")}
        config["core"]["remote"] = "backup"
    commit(root, "Add a remote", [".dvc/config"])
    return Project(root)


@pytest.fixture
def stub_project(project):
    write_text(project.root / "stage.py", STAGE_SCRIPT)
    write_text(project.root / "dvc.yaml", PIPELINE)
    commit(project.root, "Replace the stages", ["."])
    return project


def add_raw_data(project, text):
    write_text(project.raw / "posts/text", text)
    with Repo() as repo:
        repo.add("data/raw/posts")


def run_stages(project, text, targets=("register",)):
    add_raw_data(project, text)
    record_outputs(project)
    with Repo() as repo:
        repo.reproduce(list(targets))


def read_objects(directory):
    return {path.read_text() for path in directory.glob("files/md5/*/*")}


def read_cached_objects(project):
    return read_objects(project.root / ".dvc/cache")


def clone_and_pull(project, name="clone"):
    clone = project.root.with_name(name)
    git(project.root, "clone", ".", str(clone))
    dvc(clone, "pull")
    return clone


@pytest.mark.parametrize("has_lockfile", [True, False], ids=["new", "updated"])
def test_clone_pulls_before_any_stage_has_run(project, has_lockfile, monkeypatch):
    if not has_lockfile:
        (project.root / "dvc.lock").unlink()
        shutil.rmtree(project.root / ".dvc/cache")
        update_project(project.root)
    add_raw_data(project, "first")
    commit(project.root, "Add data", ["."])
    dvc(project.root, "push")

    clone = clone_and_pull(project)
    assert (clone / "data/raw/posts/text").read_text() == "first"
    assert (clone / "reports/study.html").is_file()
    assert (clone / "data/registry").is_dir()
    monkeypatch.chdir(clone)
    with Repo() as repo:
        status = repo.status()
    for output in list_cached_outputs(clone):
        assert "changed command" in status[output.stage]


def test_pruning_deletes_only_superseded_stage_outputs(stub_project, tmp_path):
    project = stub_project
    run_stages(project, "committed")
    save.fn(project, "Night", True)
    shutil.rmtree(project.work)  # the versions are then recovered from git
    for ref in ("tags/v1", "exps/ab/cdef/name"):
        run_stages(project, ref.partition("/")[0])
        commit(project.root, "Referenced", ["."])
        git(project.root, "update-ref", f"refs/{ref}", "HEAD")
    for text in ("queued", "queued-later"):
        run_stages(project, text)
        commit(project.root, "Queued", ["."])
        git(project.root, "update-ref", "--create-reflog", "refs/exps/celery/stash", "HEAD")
    run_stages(project, "uncommitted")
    run_stages(project, "current")
    open_cache(project.root).add_object(b"unrelated", is_listing=False)
    original_objects = read_cached_objects(project)
    pushed_objects = read_objects(tmp_path / "remote")

    save.fn(project, "Night", True)

    deleted = original_objects - read_cached_objects(project)
    listings = {content for content in deleted if content.startswith("[")}
    assert deleted - listings == {"data/models committed", "data/models uncommitted"}
    assert len(listings) == 2
    assert pushed_objects <= read_objects(tmp_path / "remote")
    assert (clone_and_pull(project) / "data/registry/committed").read_text() == "model committed"


@pytest.mark.parametrize("sharing", ["external cache", "used by a clone"])
def test_shared_cache_is_not_pruned(stub_project, tmp_path, sharing):
    project = stub_project
    if sharing == "external cache":
        cache_directory = tmp_path / "cache"
        dvc(project.root, "cache", "dir", str(cache_directory))
    else:
        cache_directory = project.root / ".dvc/cache"
        git(project.root, "clone", ".", str(tmp_path / "clone"))
        dvc(tmp_path / "clone", "cache", "dir", str(cache_directory))
        mark_shared_cache(tmp_path / "clone")
    run_stages(project, "first")
    run_stages(project, "second")
    prune_cache(project)
    assert "data/models first" in read_objects(cache_directory)


def test_failed_night_commits_and_pushes_the_stages_that_finished(stub_project):
    run_stages(stub_project, "first", ["train"])
    save.fn(stub_project, "Night", False)
    clone = clone_and_pull(stub_project)
    assert (clone / "data/models/rows").read_text() == "data/models first"


def test_night_with_uncommitted_settings_pushes_what_head_refers_to(stub_project, tmp_path):
    project = stub_project
    run_stages(project, "first")
    commit(project.root, "Commit without pushing", ["."])
    with editing(project.params) as params:
        params["train"]["seed"] = 1
    run_stages(project, "experiment")

    save.fn(project, "Night", False)

    clone = clone_and_pull(project)
    assert (clone / "data/models/rows").read_text() == "data/models first"
    assert (clone / "data/raw/posts/text").read_text() == "experiment"
    assert "data/models experiment" not in read_objects(tmp_path / "remote")


def test_night_replaces_outputs_whose_objects_were_erased(stub_project, tmp_path):
    project = stub_project
    run_stages(project, "first", ["register", "study"])
    save.fn(project, "Week", True)
    for directory in (project.root / ".dvc/cache", tmp_path / "remote"):
        for path in directory.glob("files/md5/*/*"):
            if path.read_text().startswith("data/study"):
                path.unlink()
    write_text(project.study_features / "rows", "without the post")
    # An object that only the remote has is not lost.
    models_id = read_object_ids(project.root)["train", "data/models"]
    open_cache(project.root).delete_object(models_id)

    save.fn(project, "Night", True)

    clone = clone_and_pull(project)
    assert (clone / "data/study-features/rows").read_text() == "without the post"
    assert list((clone / "data/study").iterdir()) == []
    assert (clone / "data/models/rows").read_text() == "data/models first"
    assert "Running stage 'study'" in dvc(clone, "repro")
