"""Adding data to a project."""

import re
from pathlib import Path

import pandas as pd

from mmic.dataset.intake import Intake, ingest_rows
from mmic.dataset.merge import merge_rows
from mmic.dataset.routing import check_corrections, contradicted, holders
from mmic.dataset.stored import open_source, read_log_entries
from mmic.dataset.verdicts import resolve_posts
from mmic.errors import MmicError, OptionError
from mmic.media.placeholders import placeholder_hashes
from mmic.presentation.intake import Message, describe_intake, describe_opposite_verdicts
from mmic.project import DEMO_SOURCES, Project
from mmic.services.raw_store import RawStoreChange, change_raw_store
from mmic.settings import FACT_CHECKS, Layout, Settings, Source
from mmic.sources.formats import recognised, source_format
from mmic.sources.reading import CORRECTIONS, EXPORT, read_labelled, remarks_on
from mmic.sources.sampling import sample_local
from mmic.sources.stored_texts import LEGACY_TEXT_DIGEST, keep_stored_texts


def add_file(
    project: Project,
    path: Path,
    format: str,
    name: str | None,
    local: bool | None,
    layout: Layout,
    images: Path | None,
    sample: int | None,
    seed: int,
) -> list[str]:
    """Read the file at `path` and store its posts, whole or not at all. Return the summary."""
    format = recognised(path) or format
    source_name = derive_source_name(format, path, name)
    stored_layout = project.settings.layout(format, source_name)
    rows = read_labelled(path, format, stored_layout.overlaid(layout), images)
    if sample:
        rows = sample_local(rows, sample, seed, placeholder_hashes(project.placeholders))
    warnings = [*check_sample_size(rows, sample or 0), *remarks_on(path, layout.chats)]
    with change_raw_store(project) as change:
        messages = stage_file(
            change, source_name, rows, format, layout, local=local, is_name_fixed=bool(name)
        )
    return [*map(str, messages), *warnings]


def derive_source_name(format: str, path: Path, requested_name: str | None) -> str:
    raw_name = requested_name or (path.stem if format == "table" else format)
    name = re.sub(r"[^a-z0-9_]+", "-", raw_name.lower()).strip("-_")
    if not name or name in DEMO_SOURCES:
        raise MmicError(f'"{raw_name}" cannot name a source. Choose a name with --name NAME.')
    return name


def build_source_entry(
    settings: Settings, name: str, format: str, layout: Layout, *, local: bool | None
) -> Source:
    """Return the entry of the source `name` in params.yaml, once a file in `format` is added."""
    entries = settings.ingest.sources
    entry = entries.get(name)
    if entry and entry.format != format:
        if source_format(entry.format).is_public_set or source_format(format).is_public_set:
            raise OptionError(
                f'The source "{name}" holds {entry.format} data.',
                option_hint="Use --name NAME.",
                inbox_hint="Add this file with `mmic add`, under another name.",
            )
        format = entry.format
        layout = Layout(verdicts=layout.verdicts)  # The source keeps its own columns.
    if local is None:
        local = entry.local if entry else source_format(format).local
    if local is None and any(source.local for source in entries.values()):
        raise MmicError(
            "The project has local posts already, so say what these are: --local (like the posts "
            "that you will score) or --non-local (other posts to learn from).\n"
            "To add them to a source that is there "
            f"({', '.join(_list_open_sources(settings))}), use --name NAME."
        )
    layout = (entry or Layout()).overlaid(layout)
    is_local = format != FACT_CHECKS and local is not False
    return Source(format=format, local=is_local, **layout.model_dump(exclude_unset=True))


def stage_file(
    change: RawStoreChange,
    name: str,
    rows: pd.DataFrame,
    format: str,
    layout: Layout,
    *,
    local: bool | None,
    is_name_fixed: bool,
) -> list[Message]:
    """Stage the `rows` of one file, and return the summary.

    Unless `is_name_fixed`, rows go to the sources that hold their posts, and `name` takes only
    the posts that belong nowhere else.
    """
    for listed_name in change.project.settings.ingest.sources:
        open_source(change.project, listed_name)
    if is_name_fixed:
        destinations = pd.Series(name, rows.index)
    else:
        destinations = _route_rows(change, rows, format, name, local=local)
    messages = []
    for group_name, source_rows in rows.groupby(destinations, sort=False):
        source_name = str(group_name)
        if (source_rows["kind"] == CORRECTIONS).any():
            check_corrections(source_rows, _read_current_posts(change, source_name))
        entry = build_source_entry(change.settings, source_name, format, layout, local=local)
        messages += stage_rows(change, source_name, entry, source_rows)
    return messages


def stage_rows(
    change: RawStoreChange, name: str, entry: Source, rows: pd.DataFrame
) -> list[Message]:
    """Stage `rows` as a batch of the source `name`, and list it as `entry`. Return the summary."""
    was_demo = not change.settings.ingest.sources
    log_entries = read_log_entries(change.project).get(name, {})
    source = change.stage_source(name)
    if LEGACY_TEXT_DIGEST in rows:
        rows = keep_stored_texts(rows, merge_rows(source.rows()))
    intake = ingest_rows(rows, source, change.get_next_batch_number(), log_entries)
    change.list_source(name, entry)
    messages = summarize_intake(change, name, intake)
    if was_demo:
        messages.append(Message("The demo data is retired."))
    return messages


def summarize_intake(change: RawStoreChange, name: str, intake: Intake) -> list[Message]:
    """Describe `intake`, with a warning if equal texts now have opposite verdicts."""
    entries = change.settings.ingest.sources
    messages = list(describe_intake(name, entries[name], intake))
    if entries[name].local:
        local_names = [source_name for source_name, entry in entries.items() if entry.local]
        posts = {
            source_name: _read_current_posts(change, source_name) for source_name in local_names
        }
        added_posts = posts[name][posts[name]["id"].isin(intake.posts["id"])]
        if post_ids := contradicted(added_posts, pd.concat(posts.values())):
            messages.append(describe_opposite_verdicts(post_ids))
    return messages


def check_sample_size(rows: pd.DataFrame, requested_count: int) -> list[str]:
    """Raise if `rows` is empty. Return a warning if it has fewer than `requested_count` rows."""
    if rows.empty:
        raise MmicError("No post has a usable picture, so nothing was added.")
    if len(rows) < requested_count:
        return [f"Only {len(rows):,} posts of the {requested_count:,} could be had."]
    return []


def _read_current_posts(change: RawStoreChange, name: str) -> pd.DataFrame:
    log_entries = read_log_entries(change.project).get(name, {})
    return resolve_posts(change.get_source(name).read_history(), log_entries)


def _list_open_sources(settings: Settings, *, local: bool | None = None) -> list[str]:
    """Return the sources that a table or a Real411 export can join."""
    return [
        name
        for name, entry in settings.ingest.sources.items()
        if not source_format(entry.format).is_public_set and local in (None, entry.local)
    ]


def _route_rows(
    change: RawStoreChange,
    rows: pd.DataFrame,
    format: str,
    default_name: str,
    *,
    local: bool | None,
) -> pd.Series:
    """Return each row's source. A row joins the post that it repeats; new ones follow the most."""
    names = []
    if not source_format(format).is_public_set:
        names = _list_open_sources(change.settings, local=local)
    names.sort(key=lambda name: name != default_name)
    stored_posts = {name: merge_rows(change.get_source(name).rows()) for name in names}
    destinations = holders(rows, stored_posts)
    local_names = _list_open_sources(change.settings, local=True)
    if (destinations != "").any():
        default_name = destinations[destinations != ""].mode()[0]
    elif (rows["kind"] != EXPORT).all() and len(local_names) == 1 and local is not False:
        default_name = local_names[0]
    return destinations.replace("", default_name)
