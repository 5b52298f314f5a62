"""A project's posts and attachments as they are in its raw data, whatever the pipeline has seen."""

import pandas as pd

from mmic.dataset.filter import REPEATED, WITHDRAWN
from mmic.dataset.merge import current_posts
from mmic.dataset.raw import RawSource, SourceHistory, StoredPictures
from mmic.dataset.verdicts import EntriesById, resolve_posts
from mmic.domain.desk_log import split_post_key
from mmic.domain.verdicts import LABEL_BY_OUTCOME, DeskEntry
from mmic.errors import ProjectError
from mmic.project import Project
from mmic.settings import read_yaml
from mmic.sources.posts import as_posts
from mmic.storage.desk_database import connect_database
from mmic.storage.desk_log import read_entries

FIRST_MODEL = 10  # posts with each verdict


def stored_pictures(project: Project) -> StoredPictures:
    return StoredPictures(*map(project.source_folder, project.sources))


def open_source(project: Project, name: str) -> RawSource:
    """Return the stored source `name`. Raise if its directory is missing or incomplete."""
    directory = project.source_folder(name)
    if not directory.is_dir():
        raise ProjectError(
            f'params.yaml lists the source "{name}", but {directory} is missing.\n'
            "Fetch it with `dvc pull`."
        )
    pointer = directory.with_suffix(".dvc")
    if pointer.exists() and pointer.stat().st_size:
        expected_count = read_yaml(pointer)["outs"][0].get("nfiles", 0)
        file_count = sum(len(file_names) for _, _, file_names in directory.walk())
        if file_count < expected_count:
            raise ProjectError(
                f'{directory} has {file_count} of the {expected_count} files of "{name}".\n'
                "Restore the others with `dvc pull`, or with `dvc checkout` if there is no remote."
            )
    return RawSource(directory)


def read_log_entries(project: Project) -> dict[str, dict[str, list[DeskEntry]]]:
    """Return the entries of the desk's log, by source and post id."""
    entries_by_source: dict[str, dict[str, list[DeskEntry]]] = {}
    if project.desk.exists():
        with connect_database(project) as database:
            for post_key, entries in read_entries(database).items():
                source, post_id = split_post_key(post_key)
                entries_by_source.setdefault(source, {})[post_id] = entries
    return entries_by_source


def source_posts(project: Project, name: str) -> pd.DataFrame:
    """Return the posts of one source as training sees them: with the ingested rulings only.

    `rulings` lists BATCH@TIME for each ruling that ever covered the post, for the split.
    """
    history = open_source(project, name).read_history()
    posts = build_posts(project, name, history, {}).drop(columns="recorded")
    rulings = history.entries[history.entries["rating"] != ""]
    names = (rulings["batch"].astype("str") + "@" + rulings["time"]).groupby(rulings["id"])
    return posts.assign(rulings=posts["id"].map(names.agg(" ".join)).astype("str").fillna(""))


def build_posts(
    project: Project, name: str, history: SourceHistory, log_entries: EntriesById
) -> pd.DataFrame:
    """Return the posts in `history`, with their verdicts and the columns of their source.

    `export` names the file behind `latest_batch`, whose number may be used again. `recorded` is
    the day on which the verdict was stated or, without one, on which the post was added.
    """
    posts = resolve_posts(history, log_entries)
    batches = pd.DataFrame(history.about.values(), history.about, ["export", "added"], "str")
    added_times = posts["latest_batch"].map(batches["added"]).astype("str")
    verdict_times = posts.pop("verdict_time")
    recorded_times = verdict_times.mask(verdict_times == "", added_times)
    time_zone = project.settings.time_zone
    recorded = pd.to_datetime(recorded_times, utc=True, format="ISO8601").dt.tz_convert(time_zone)
    return posts.assign(
        source=name,
        date=posts["date"].dt.tz_convert(time_zone),
        local=project.listed[name].local,
        export=posts["latest_batch"].map(batches["export"]).astype("str"),
        recorded=recorded.dt.strftime("%Y-%m-%d").astype("str"),
    )


def list_stored_sources(project: Project) -> list[str]:
    """Return the names of the sources of posts. A demo that was never written has none."""
    return [] if project.is_demo_pending else list(project.sources)


def list_desk_sources(project: Project) -> list[str]:
    """Return the names of the local sources, or of all sources of posts if none is local."""
    names = list_stored_sources(project)
    return [name for name in names if project.sources[name].local] or names


def desk_posts(project: Project) -> pd.DataFrame:
    """Return the posts of `list_desk_sources`, with every ruling that the desk has made so far."""
    log_entries = read_log_entries(project)
    tables = []
    for name in list_desk_sources(project):
        history = open_source(project, name).read_history()
        tables.append(build_posts(project, name, history, log_entries.get(name, {})))
    return pd.concat(tables or [no_posts().assign(recorded="")], ignore_index=True)


def rulings_to_first_model(project: Project) -> dict[str, int]:
    """How many more posts must have each verdict. Copies count once."""
    non_local_names = [n for n in list_stored_sources(project) if not project.sources[n].local]
    others = [source_posts(project, name) for name in non_local_names]
    posts = pd.concat([desk_posts(project), *others], ignore_index=True).dropna(subset="label")
    distinct = posts.assign(images=posts["images"].map(tuple)).drop_duplicates(["text", "images"])
    counts = {
        str(outcome): int((distinct["label"] == label).sum())
        for outcome, label in LABEL_BY_OUTCOME.items()
    }
    return {name: FIRST_MODEL - count for name, count in counts.items() if count < FIRST_MODEL}


def no_posts() -> pd.DataFrame:
    """The table of a project that has only fact-checks."""
    posts = current_posts(as_posts(pd.DataFrame()).assign(batch=0))
    return posts.assign(source="", local=False, export="", rulings="")


def fact_checks(project: Project) -> pd.DataFrame:
    names = [name for name in project.listed if name not in project.sources]
    return pd.concat([source_posts(project, n) for n in names] or [no_posts()], ignore_index=True)


def dropped_rows(project: Project, name: str) -> pd.DataFrame:
    """The `id` and `reason` of each row of a source's exports that is not one of its posts."""
    source = RawSource(project.source_folder(name))
    rows = [(id, REPEATED) for id in source.repeated()]
    rows += [(id, WITHDRAWN) for id in source.withdrawn()["ids"]]
    return pd.DataFrame(rows, columns=["id", "reason"], dtype="str").assign(source=name)
