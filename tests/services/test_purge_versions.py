"""`mmic purge` with the real DVC: older versions, the cache and a remote."""

import pandas as pd

from mmic.adapters.commands import dvc
from mmic.dataset.stored import desk_posts
from mmic.project import Project
from tests.making import write_rows

SECRET = "Dlamini poisoned the village water"
FARES = "Taxi fares double on Monday"


def list_cached_texts(*directories):
    paths = (path for directory in directories for path in directory.rglob("*") if path.is_file())
    tables = (pd.read_parquet(path) for path in paths if path.read_bytes().startswith(b"PAR1"))
    return {text for table in tables for text in table["text"]}


def test_a_post_that_was_removed_is_erased_from_the_cache_and_the_remote(mmic, tmp_path):
    root = Project.find().root
    dvc(root, "remote", "add", "--default", "backup", str(tmp_path / "remote"))
    mmic("add", "table", write_rows(tmp_path / "tips.csv", [{"id": 1, "text": SECRET}]))
    mmic("add", "table", write_rows(tmp_path / "other.csv", [{"id": 1, "text": FARES}]), "--local")
    dvc(root, "push")
    mmic("remove", "tips", "1")
    directories = [root / ".dvc/cache", tmp_path / "remote"]
    assert list_cached_texts(*directories) == {SECRET, FARES}

    assert f"withdrawn 1: {SECRET}" in mmic("purge", "dlamini poisoned", "--yes")
    assert [list_cached_texts(directory) for directory in directories] == [{FARES}, {FARES}]
    assert list(desk_posts(Project.find())["text"]) == [FARES]
