from mmic.dataset.raw import RawSource
from mmic.files import write_json, write_text
from mmic.project import Project
from mmic.storage.withdrawals import compute_withdrawal_digest


def test_digest_changes_on_withdrawal_but_not_on_a_new_batch(tmp_path):
    project = Project(tmp_path)
    write_text(project.params, "ingest: {sources: {posts: {format: table, local: true}}}")
    source = RawSource(project.raw / "posts")

    def compute_digest():
        return compute_withdrawal_digest(project, project.sources)

    write_json(source.folder / "0001/batch.json", {"export": "first"})
    digests = [compute_digest()]
    write_json(source.folder / "0002/batch.json", {"export": "second"})
    assert compute_digest() == digests[0]

    # The source was removed, and another was added under its name.
    write_json(source.folder / "0001/batch.json", {"export": "third"})
    digests.append(compute_digest())
    source.withdraw(ids=["post"])
    digests.append(compute_digest())
    source.withdraw(exports=["second"])
    digests.append(compute_digest())
    assert len(set(digests)) == 4
