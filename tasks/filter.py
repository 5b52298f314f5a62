"""Setting aside the posts that cannot be learnt from."""

import pandas as pd
from prefect import task

from mmic.dataset.filter import apply_filter, count_reasons
from mmic.project import Project
from mmic.sources.posts import read_posts, write_posts


@task
def filter_posts(project: Project) -> list[str]:
    posts = read_posts(project.ingested / "posts.parquet")
    kept, excluded = apply_filter(posts, project.settings.filter)
    excluded = pd.concat([excluded, pd.read_parquet(project.ingested / "excluded.parquet")])
    write_posts(kept, project.filtered / "posts.parquet")
    excluded.to_parquet(project.filtered / "excluded.parquet", index=False)
    return [f"{len(kept):,} posts have a usable verdict.", *count_reasons(excluded)]
