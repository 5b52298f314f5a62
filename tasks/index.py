"""Preparing the fact-checks and rulings for search."""

from prefect import task

from mmic.files import delete, write_text
from mmic.inference.matcher import Matcher
from mmic.project import Project
from mmic.storage.withdrawals import apply_withdrawals, compute_withdrawal_digest
from tasks.retries import RETRIES


@task(**RETRIES)
def index_claims(project: Project) -> list[str]:
    project.index.mkdir(parents=True, exist_ok=True)
    if (index := Matcher(project).index) is None:
        delete(project.index)
        write_text(project.index / "empty", "")
        return ["There are no fact-checks or rulings to index."]
    with apply_withdrawals(project.index, compute_withdrawal_digest(project, project.listed)):
        encoded_count = index.store(project.index)
    kinds = index.claims["kind"].value_counts()
    held = " and ".join(f"{count:,} {kind}s" for kind, count in kinds.items())
    return [f"The index has {held}, of which {encoded_count:,} had to be encoded."]
