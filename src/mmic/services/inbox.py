"""Adding the inbox's exports to the project, each to the source that it fits."""

import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from mmic.adapters.commands import ToolError
from mmic.dataset.stored import open_source, stored_pictures
from mmic.errors import MmicError, OptionError, ProjectError
from mmic.files import digest_file
from mmic.presentation.intake import Message
from mmic.project import Project
from mmic.services.add import stage_file
from mmic.services.desk_ingest import KEPT_SOURCE
from mmic.services.raw_store import RawStoreChange, change_raw_store
from mmic.settings import Layout, Settings
from mmic.sources.cells import wanted_columns
from mmic.sources.contacts import redacted
from mmic.sources.formats import FORMATS, recognised, source_format
from mmic.sources.formats.telegram_selection import ChatSelectionError
from mmic.sources.inbox import DONE, REFUSED, SETTLE_SECONDS, Inbox, tables_of
from mmic.sources.reading import CORRECTIONS, EXPORT, fit_of, read_labelled, remarks_on

ANONYMOUS_CHAT = "A chat"
CHAT_FILE_NAME = re.compile(r"(?i)whatsapp|telegram|(?<![a-z])chat")
MAX_LISTED_FILES = 5

logger = logging.getLogger(__name__)


@dataclass
class InboxReport:
    """What became of the exports. It has no post ids, contact details or names of chats.

    Attributes:
        lines: What was added, and what waits.
        refusals: The exports that were refused, by this run or by one that never reported it.
        errors: The exports that stay in the inbox because of an error in mmic itself.
    """

    lines: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


class RefusalError(Exception):
    """An export is at fault. `summary` is the part of `note` that may leave the machine."""

    def __init__(self, note: str, summary: str) -> None:
        super().__init__(note)
        self.note = note
        self.summary = " ".join(redacted(summary).split())


def empty_inbox(project: Project, settle: float = SETTLE_SECONDS) -> InboxReport:
    """Add each export that has not changed for `settle` seconds, whole or not at all.

    Only a fault in an export moves it to refused/. After a fault in the settings, the stored
    data or the machine, which is raised, it stays for the next run.
    """
    _validate_project(project)
    inbox = Inbox(project.inbox)
    report = InboxReport()
    results: dict[Path, list[Message] | RefusalError] = {}
    failed_exports = []
    for export in inbox.settled(settle):
        try:
            results[export] = _add_export(project, export)
        except RefusalError as refusal:
            results[export] = refusal
        except MmicError, OSError:
            raise
        except Exception as error:
            logger.exception("An export could not be read, and stays in the inbox.")
            failed_exports.append(export)
            report.errors.append(
                f"{_get_public_name(export)} stays in the inbox: reading it raised "
                f"{type(error).__name__}, which is an error in mmic."
            )
    # Exports move only now, since one may hold the attachments of another.
    for export, result in results.items():
        name = _get_public_name(export)
        if isinstance(result, RefusalError):
            _refuse_export(project, export, result)
        else:
            note = "\n".join(message.format_with_ids() for message in result)
            inbox.move_export(export, inbox.find_destination(export, DONE), note)
            report.lines += [f"{name}: {message.text}" for message in result]
    report.refusals = inbox.read_unreported_refusals()
    for export in inbox.exports():
        if export not in failed_exports:
            report.lines.append(f"{_get_public_name(export)} is still arriving, and waits.")
    if not (report.lines or report.refusals or report.errors):
        report.lines.append("The inbox holds no new export.")
    report.lines += _describe_other_files(Project(project.root), inbox)
    return report


def mark_refusals_reported(project: Project) -> None:
    Inbox(project.inbox).clear_unreported_refusals()


def _validate_project(project: Project) -> None:
    """Raise for a fault in params.yaml or the raw data, before it can be blamed on an export."""
    settings = project.settings
    layout_keys = [(format, None) for format in ("table", "real411")]
    for format, name in [
        *layout_keys,
        *((e.format, n) for n, e in settings.ingest.sources.items()),
    ]:
        try:
            wanted_columns(source_format(format).columns, settings.layout(format, name))
        except MmicError as error:
            raise ProjectError(
                f"params.yaml, {_get_settings_key(settings, name, format)}: {error}"
            ) from None
    for name in settings.ingest.sources:
        open_source(project, name)


def _add_export(project: Project, export: Path) -> list[Message]:
    """Store all the tables of `export` in one transaction."""
    messages = []
    with change_raw_store(project) as change:
        for table in tables_of(export):
            messages += _stage_table(change, table)
    return messages


def _stage_table(change: RawStoreChange, table: Path) -> list[Message]:
    settings_key = "table"
    try:
        candidates = _find_candidate_sources(change.settings, change.project.inbox, table)
        name, format = next(iter(candidates.items()))
        settings_key = _get_settings_key(change.settings, name, format)
        rows = read_labelled(table, format, change.settings.layout(format, name))
        is_name_fixed = bool((rows["kind"] == EXPORT).all())  # Other files find their posts by id.
        if is_name_fixed and len(candidates) > 1 and name in change.settings.ingest.sources:
            raise MmicError(
                f"{table.name} could belong to {' or '.join(candidates)}.\n"
                "Start its name with the right one."
            )
        named_source = _find_named_source(
            change.settings.ingest.sources, change.project.inbox, table
        )
        if named_source and (rows["kind"] == CORRECTIONS).all():
            is_name_fixed = rows["id"].isin(change.get_source(named_source).rows()["id"]).all()
            name = named_source if is_name_fixed else name
        messages = stage_file(
            change, name, rows, format, Layout(), local=True, is_name_fixed=is_name_fixed
        )
        return [*messages, *map(Message, remarks_on(table))]
    except ProjectError, ToolError:
        raise
    except OptionError as error:
        hint = error.inbox_hint.replace("{settings}", settings_key)
        raise RefusalError(f"{error.problem}\n{hint}", f"{error.public_problem} {hint}") from None
    except ChatSelectionError as error:
        note = f"{error.cause}\nExport only the chat that you need, and drop that in."
        raise RefusalError(note, note) from None
    except MmicError as error:
        raise RefusalError(str(error), str(error)) from None
    except PermissionError as error:
        if not Path(error.filename or "").is_relative_to(change.project.inbox):
            raise
        note = f"{table.name} cannot be read: {error.strerror}."
        raise RefusalError(note, note) from None


def _refuse_export(project: Project, export: Path, refusal: RefusalError) -> None:
    inbox = Inbox(project.inbox)
    destination = inbox.find_destination(export, REFUSED)
    path = destination.relative_to(project.root)
    if _get_public_name(export) == ANONYMOUS_CHAT:
        line = f"{ANONYMOUS_CHAT} was REFUSED. The note beside it in {path.parent} says why."
    else:
        line = f"{export.name} was REFUSED, and moved to {path}. {refusal.summary}"
    inbox.record_unreported_refusal(destination, line)
    inbox.move_export(export, destination, refusal.note)


def _get_settings_key(settings: Settings, name: str | None, format: str) -> str:
    """Return the key in params.yaml whose `columns` and `verdicts` apply to this source."""
    return f"ingest.sources.{name}" if name in settings.ingest.sources else format


def _get_public_name(export: Path) -> str:
    """A chat's file is named after the people in it, even when it is too damaged to be read."""
    with suppress(OSError, MmicError):
        if CHAT_FILE_NAME.search(export.name) or any(map(recognised, tables_of(export))):
            return ANONYMOUS_CHAT
    return export.name


def _describe_other_files(project: Project, inbox: Inbox) -> list[str]:
    stored_attachments = stored_pictures(project)
    files = [file for file in inbox.other_files() if digest_file(file) not in stored_attachments]
    if not files:
        return []
    paths = [str(file.relative_to(inbox.folder)) for file in files[:MAX_LISTED_FILES]]
    names = ["a chat's file" if CHAT_FILE_NAME.search(path) else path for path in paths]
    if len(files) > MAX_LISTED_FILES:
        names.append("…")
    return [
        f"{len(files):,} files in the inbox were not taken, because they are neither tables nor "
        f"pictures that a table names: {redacted(', '.join(names))}"
    ]


def _find_candidate_sources(
    settings: Settings, inbox_directory: Path, table: Path
) -> dict[str, str]:
    """Return the format of each source that `table` fits best, by source name."""
    if chat_format := recognised(table):
        return {chat_format: chat_format}
    entries = settings.ingest.sources
    formats = {
        name: entry.format
        for name, entry in entries.items()
        if entry.local and name != KEPT_SOURCE and source_format(entry.format).takes_exports
    }
    formats = formats or {
        "inbox" if format == "table" else format: format
        for format in FORMATS
        if not source_format(format).is_public_set and format not in entries
    }
    fits = {
        name: fit_of(table, format, settings.layout(format, name))
        for name, format in formats.items()
    }
    best_names = [name for name, fit in fits.items() if fit == max(fits.values())]
    named_source = _find_named_source(formats, inbox_directory, table)
    if named_source in best_names:
        best_names = [named_source]
    return {name: formats[name] for name in best_names}


def _find_named_source(names: Iterable[str], inbox_directory: Path, table: Path) -> str:
    """Return the longest of `names` with which the path of `table` starts, or ""."""
    path = table.relative_to(inbox_directory).as_posix().lower()
    return max((name for name in names if path.startswith(name)), key=len, default="")
