"""Ranking the complaints that await a verdict."""

from prefect import task

from mmic import __version__
from mmic.dataset.filter import is_awaiting
from mmic.dataset.stored import desk_posts, fact_checks, stored_pictures
from mmic.experiments.history import History
from mmic.files import digest, digest_json, write_text
from mmic.project import Project
from tasks.retries import RETRIES


@task(**RETRIES)
def score_queue(project: Project) -> list[str]:
    history, posts = History(project.registry), desk_posts(project)
    files = [project.reports / f"queue.{kind}" for kind in ("html", "csv")]
    awaiting, explain = posts[is_awaiting(posts)], project.settings.predict.explain
    lines = [f"{len(awaiting):,} complaints await a verdict: {files[0]}"]
    memory = project.work / "queue-written"
    known = [digest(table.to_csv()) for table in (posts, fact_checks(project))]
    state = digest_json([__version__, history.champion, explain, known])
    if all(file.exists() for file in [*files, memory]) and memory.read_text() == state:
        return lines

    # These take seconds to import, and a night with nothing new has no use for them.
    from mmic.experiments.champion import champion
    from mmic.inference.pipeline import triage

    read, cache = stored_pictures(project), project.work / "queue"
    _, warnings = triage(champion(project), awaiting, explain, files, read, cache)
    write_text(memory, state)
    return lines + warnings
