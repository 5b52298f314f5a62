"""Reading the stored batches of each source."""

from pathlib import Path

import pandas as pd
from prefect import task

from mmic.dataset.demo import write_demo
from mmic.dataset.stored import dropped_rows, no_posts, source_posts
from mmic.files import delete, write_text
from mmic.project import Project
from mmic.sources.posts import read_posts, write_posts


@task
def prepare_demo(project: Project) -> list[str]:
    write_text(project.demo_data / "README", "The demo's posts are here until data is added.\n")
    if not project.is_demo:
        return []
    write_demo({s.format: project.source_folder(name) for name, s in project.listed.items()})
    return ["No data has been added, so this run uses the demo. See `mmic add --help`."]


@task(task_run_name="read {name}")
def read_source(project: Project, name: str) -> Path:
    folder = project.ingested / name
    write_posts(source_posts(project, name), folder / "posts.parquet")
    return folder


@task
def merge_sources(project: Project, folders: list[Path]) -> list[str]:
    posts = pd.concat([read_posts(folder / "posts.parquet") for folder in folders] or [no_posts()])
    excluded = pd.concat(
        [dropped_rows(project, name) for name in project.sources or project.listed]
    )
    for folder in folders:
        delete(folder)
    write_posts(posts.sort_values("batch", kind="stable"), project.ingested / "posts.parquet")
    excluded.to_parquet(project.ingested / "excluded.parquet", index=False)
    return [f"{name}: {count:,} posts" for name, count in posts.groupby("source").size().items()]
