"""Grouping copies, and dealing the groups into splits."""

import pandas as pd
from prefect import task

from mmic.dataset.filter import count_reasons
from mmic.dataset.preparation import prepare
from mmic.project import Project
from mmic.sources.posts import read_posts, write_posts
from mmic.sources.tables.writing import write_csv

SPLITS = ["train", "validation", "test"]


@task
def group_and_split(project: Project) -> list[str]:
    pictures = pd.read_parquet(project.scanned / "pictures.parquet")
    filtered = read_posts(project.filtered / "posts.parquet")
    posts, empty = prepare(filtered, pictures, project.settings.split)
    write_posts(posts, project.posts)
    excluded = pd.concat([pd.read_parquet(project.filtered / "excluded.parquet"), empty])
    write_csv(excluded, project.reports / "excluded.csv")
    noted = posts.loc[posts["notes"] != "", ["source", "id", "notes"]]
    write_csv(noted, project.reports / "attachments.csv")
    return [*(_summary(*source) for source in posts.groupby("source")), *count_reasons(empty)]


def _summary(source: object, posts: pd.DataFrame) -> str:
    sizes = ", ".join(f"{(posts['split'] == split).sum():,} {split}" for split in SPLITS)
    return (
        f"{source}: {len(posts):,} posts ({posts['label'].sum():,} misinformation) "
        f"in {posts['group'].nunique():,} groups: {sizes}"
    )
