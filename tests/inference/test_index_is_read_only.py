from mmic.files import digest_folder
from mmic.project import Project
from mmic.storage.params import editing, merge
from tasks.index import index_claims
from tests.making import claims, write_rows


def test_search_does_not_write_to_the_index(mmic, tiny_params, tmp_path):
    with editing(Project.find().params) as params:
        merge(params, {"search": tiny_params["search"]}, overwrite=True)
    rows = [{"id": row["id"], "claim": row["text"]} for row in claims(5, 0)]
    mmic("add", "fact-checks", write_rows(tmp_path / "first.csv", rows[:3]))
    project = Project.find()
    index_claims.fn(project)
    original_digest = digest_folder(project.index)

    mmic("add", "fact-checks", write_rows(tmp_path / "second.csv", rows))
    assert rows[4]["id"] in mmic("search", "--text", rows[4]["claim"])
    assert digest_folder(project.index) == original_digest

    index_claims.fn(project)
    assert digest_folder(project.index) != original_digest
    assert list(project.work.glob("index/sentences-*/*.arrow")) == []
