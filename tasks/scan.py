"""Hashing every picture, and reading and indexing those of local posts."""

from prefect import task

from mmic.dataset.preparation import scan_project
from mmic.files import replacing
from mmic.project import Project
from mmic.sources.posts import read_posts
from mmic.storage.withdrawals import apply_withdrawals, compute_withdrawal_digest
from tasks.retries import RETRIES


@task(**RETRIES)
def scan_posts(project: Project) -> list[str]:
    with apply_withdrawals(project.scanned, compute_withdrawal_digest(project, project.sources)):
        pictures = scan_project(project, read_posts(project.filtered / "posts.parquet"))
    with replacing(project.scanned / "pictures.parquet") as draft:
        pictures.to_parquet(draft)
    problems = pictures.loc[pictures["problem"] != "", "problem"].value_counts()
    heard, pictures = (pictures["speech"] != "").sum(), pictures[pictures["hash"] != ""]
    return [
        f"{len(pictures):,} pictures, {(pictures['text'] != '').sum():,} with text read from them.",
        *([f"{heard:,} recordings were transcribed."] if heard else []),
        *(f"{count:,} count as no picture: {problem}" for problem, count in problems.items()),
    ]
