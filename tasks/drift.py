"""Checking the posts that have come in since the last check against the champion."""

import pandas as pd
from prefect import task

from mmic.dataset.filter import is_off_topic, other_topics
from mmic.dataset.stored import desk_posts
from mmic.experiments.history import History
from mmic.files import write_text
from mmic.project import Project
from mmic.sources.tables.writing import write_csv
from tasks.retries import RETRIES


@task(**RETRIES)
def check_drift(project: Project) -> list[str]:
    history, log = History(project.registry), project.reports / "drift.csv"
    if not (history.champion and project.posts.exists()) or project.is_demo:
        return []
    run, posts = history.run(history.champion), desk_posts(project)
    checks = pd.read_csv(log, dtype={"exports": "str"}) if log.exists() else pd.DataFrame()
    checked = " ".join(checks.get("exports", [])).split()
    posts = posts[~posts["export"].isin([*run.exports, *checked])]
    posts = posts[~is_off_topic(posts, other_topics(posts, project.settings.filter))]
    if posts.empty or run.demo:
        return []

    # These take seconds to import, and a night with nothing new has no use for them.
    from mmic.experiments.drift import alarms, drift_of_new_posts, drift_svg

    found = drift_of_new_posts(project, history.model(history.champion), posts)
    now, exports = project.now(), " ".join(posts["export"].unique())
    check = {"time": f"{now:%Y-%m-%d %H:%M}", **found, "exports": exports}
    checks = pd.concat([checks, pd.DataFrame([check])], ignore_index=True)
    write_text(log.with_suffix(".svg"), drift_svg(checks))
    write_csv(checks, log)
    verdict = f"DRIFT: {'; '.join(signs)}" if (signs := alarms(found)) else "no sign of drift"
    return [f"In {found['posts']:,.0f} new posts, {verdict}. See reports/drift.svg."]
