"""A desk that release 0.3.0 really made: its upgrade, and its recovery in a clone."""

import json
import re
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from mmic.desk import accounts
from mmic.desk.app import create_app
from mmic.project import Project
from mmic.sources.posts import read_posts
from mmic.storage.desk_database import connect_database
from tests.desk.conftest import Reviewer
from tests.making import claims, write_rows
from tests.test_upgrade import released
from tests.workspace import Workspace

FORMAT_2 = "c7f9811"
TIPS = {
    "hoax": "village water poison hidden from the children every morning",
    "copy": "Village water poison hidden from the children every morning!",
    "undone": "mayor candidate bribe ballot station rigged election",
    "corrected": "clinic nurse report tested weekly figures laboratory patients",
    "pending": "ballot station queue count officer result district audit",
    "twin": "garlic lemon onion miracle cure for a winter fever",
    "taken-out": "garlic lemon onion miracle cure for a winter fever",
}
OLD_SESSION = """
from mmic.cli.desk_data import take_in_desk
from mmic.desk import accounts, database, rulings
from mmic.desk.refresh import list_complaints
from mmic.project import Project

project = Project.find()
database.create(project)
accounts.add_reviewer(project, "Thabo", "an old password")
list_complaints(project)
with database.writing(project) as db:
    db.execute("UPDATE complaints SET claim = 'water' WHERE key IN ('tips/hoax', 'tips/copy')")

def rule(post_id, verdict, note=""):
    with database.reading(project) as db:
        query = "SELECT claim FROM waiting WHERE key = ?"
        (claim,) = db.execute(query, [f"tips/{post_id}"]).fetchone()
        keys = [key for (key,) in db.execute("SELECT key FROM waiting WHERE claim = ?", [claim])]
        card = rulings.shown(keys), rulings.latest(db)
    return rulings.rule(project, "Thabo", claim, card, verdict, note)

rule("hoax", "false", "the lab found nothing")
numbers = [rule("undone", "misleading"), rule("corrected", "false")]
take_in_desk(project)
for number in numbers:
    rulings.undo(project, "Thabo", number)
rule("corrected", "not misinformation")
take_in_desk(project)
rule("pending", "cannot be decided", "ask the commission")
rulings.take_out(project, "Thabo", "tips/taken-out")
with database.writing(project) as db:
    db.execute("INSERT INTO kept VALUES ('k1', ?, 'Schools close on Monday')", [database.now()])
"""
PREDICT = """
import mmic
print("RESULT", mmic.load().predict(["secret cure", "a nurse"])["probability"].tolist())
"""
# mmic is not imported first, so MLflow runs the copy of it inside the model version.
PREDICT_WITH_FIRST_VERSION = """
import mlflow, pandas
model = mlflow.pyfunc.load_model("models:/mmic/1")
posts = pandas.DataFrame({"text": ["secret cure", "a nurse"]})
print("RESULT", model.predict(posts)["probability"].tolist())
"""


def read_schema(path):
    with closing(sqlite3.connect(path)) as database:
        return sorted(database.execute("SELECT type, name, sql FROM sqlite_schema"), key=str)


def export_rulings(workspace, path, **environment):
    workspace.run("mmic", "desk", "export", path, **environment)
    return pd.read_csv(path, dtype="str")


def predict_probabilities(workspace, script=PREDICT, **environment):
    output = workspace.run("python", "-c", script, **environment)
    return json.loads(re.search(r"RESULT (.*)", output)[1])


def test_format_2_opens_whole_and_a_clone_restores_it(tmp_path, lean_params, prefect):
    old = released(FORMAT_2, tmp_path)
    workspace = Workspace(tmp_path / "unused", {}, **prefect)
    project = Project(tmp_path / "desk")
    workspace.project = project
    project.root.mkdir()
    workspace.run("mmic", "init", ".", **old)
    workspace.set(lean_params)
    rows = [row | {"label": ["real", "fake"][row["label"]]} for row in claims(120, 0)]
    rows += [{"id": post_id, "text": text, "label": ""} for post_id, text in TIPS.items()]
    workspace.run("mmic", "add", "table", write_rows(tmp_path / "tips.csv", rows), **old)
    workspace.run("python", "-c", OLD_SESSION, **old)
    workspace.run("dvc", "repro", "register", **old)
    old_posts = read_posts(project.posts)
    old_rulings = export_rulings(workspace, tmp_path / "old.csv", **old)
    old_probabilities = predict_probabilities(workspace, **old)

    workspace.run("mmic", "init", ".", "--update")
    assert predict_probabilities(workspace) == pytest.approx(old_probabilities)
    assert export_rulings(workspace, tmp_path / "new.csv").equals(old_rulings)
    assert list(old_rulings["id"]) == ["copy", "hoax", "corrected", "pending"]
    assert accounts.sign_in(project, "Thabo", "an old password")
    with connect_database(Project(tmp_path / "empty")):
        assert read_schema(project.desk) == read_schema(Project(tmp_path / "empty").desk)
    with connect_database(project) as database:
        cards = [
            keys
            for (keys,) in database.execute("SELECT group_concat(key) FROM waiting GROUP BY claim")
        ]
    assert sorted(cards) == ["tips/taken-out", "tips/twin", "tips/undone"]

    workspace.run("dvc", "remote", "add", "--default", "backup", tmp_path / "remote")
    workspace.commit()
    output = workspace.run("mmic", "run", "nightly")
    assert "kept-at-desk (local), batch 4: 1 new posts" in output
    assert not re.search(r"Encoding [1-9]", output)
    columns = ["id", "label", "group", "split"]
    assert read_posts(project.posts)[columns].equals(old_posts[columns])
    served_probabilities = predict_probabilities(workspace, PREDICT_WITH_FIRST_VERSION)
    assert served_probabilities == pytest.approx(old_probabilities)
    new_probabilities = predict_probabilities(workspace)

    workspace.run("git", "clone", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    workspace.project = clone
    workspace.run("dvc", "pull")
    assert predict_probabilities(workspace) == pytest.approx(new_probabilities)
    assert export_rulings(workspace, tmp_path / "clone.csv").equals(old_rulings)
    assert not accounts.has_reviewers(clone)
    history = Reviewer(create_app(clone, ["127.0.0.1"]), "Ayanda").get("/history").text
    assert history.count("by Thabo") == 8
    assert history.count("since undone") == 2
    assert "ask the commission" in history

    workspace.run("mmic", "purge", "pending", "--yes")
    files = [*clone.root.glob("data/**/*"), *clone.root.glob(".dvc/cache/**/*")]
    files += (tmp_path / "remote").rglob("*")
    contents = [path.read_bytes() for path in files if path.is_file()]
    assert not any(b"ask the commission" in content for content in contents)
    assert any(b"the lab found nothing" in content for content in contents)

    workspace.run("mmic", "purge", "hoax", "--yes")
    workspace.run("git", "clone", ".", tmp_path / "second-clone")
    workspace.project = Project(tmp_path / "second-clone")
    workspace.run("dvc", "pull")
    assert workspace.history.champion
    assert list(export_rulings(workspace, tmp_path / "last.csv")["id"]) == ["copy", "corrected"]
