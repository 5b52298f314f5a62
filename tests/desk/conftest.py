import re

import pytest
from fastapi.testclient import TestClient

from mmic.desk import accounts
from mmic.desk.app import create_app
from mmic.project import Project
from mmic.services.desk_scoring import refresh_desk
from mmic.storage.params import editing, merge
from tests.making import write_rows

PASSWORD = "correct horse"


class Reviewer(TestClient):
    """Signed in, and filling in the forms of the pages that it is given."""

    def __init__(self, app, name):
        super().__init__(app, "http://127.0.0.1")
        accounts.add_reviewer(app.state.project, name, PASSWORD)
        page = self.post("/sign-in", data={"name": name, "password": PASSWORD}).text
        self.csrf = re.search(r'name="csrf" value="(.*?)"', page)[1]

    def card(self, words):
        page = self.get("/", params={"words": words, "everything": 1}).text
        return dict(re.findall(r'name="(claim|shown|seen)" value="(.*?)"', page)[:3])

    def submit(self, path, files=None, **fields):
        return self.post(path, data={"csrf": self.csrf} | fields, files=files)

    def rule(self, words, verdict, **fields):
        return self.submit("/rule", verdict=verdict, **self.card(words), **fields)


@pytest.fixture
def desk(mmic, lean_params, tmp_path, stub_dvc):
    """Adds a table's rows, brings the cards up to date, and signs a reviewer in."""
    with editing(Project.find().params) as params:
        merge(params, lean_params, overwrite=True)

    def open_on(rows=(), name="Ayanda"):
        if rows:
            mmic("add", "table", write_rows(tmp_path / "tips.csv", rows))
        refresh_desk(Project.find())
        return Reviewer(create_app(Project.find(), ["127.0.0.1"]), name)

    return open_on
