"""The folder in which a desk drops its exports. Nothing in it is ever deleted or overwritten."""

import os
import time
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count
from pathlib import Path

from mmic.files import delete, digest, write_text
from mmic.sources.formats import recognised
from mmic.sources.tables.reading import SUFFIXES

DONE, REFUSED = "done", "refused"
UNREPORTED = ".unreported"
ARCHIVES = {".zip", ".7z", ".rar", ".gz"}  # meant as exports, so they must not pass unremarked
SETTLE_SECONDS = 30


@dataclass(frozen=True)
class Inbox:
    """An export is a table, or a folder with tables in it. Other files are attachments."""

    folder: Path

    def exports(self) -> list[Path]:
        """Oldest first, so that later verdicts win; those copied in together go by name."""
        entries = [entry for entry in self._entries() if tables_of(entry)]
        return sorted(entries, key=lambda entry: (entry.stat().st_mtime // 60, entry.name))

    def other_files(self) -> list[Path]:
        entries = [entry for entry in self._entries() if not tables_of(entry)]
        paths = (path for entry in entries for path in [entry, *entry.rglob("[!.~]*")])
        return sorted(path for path in paths if path.is_file() and os.access(path, os.R_OK))

    def settled(self, seconds: float = SETTLE_SECONDS) -> list[Path]:
        """The exports that have stopped changing, as have the attachments that they may share."""
        exports, before = self.exports(), self._stamps()
        if not exports:
            return []
        newest = max(changed for stamps in before.values() for *_, changed in stamps)
        time.sleep(min(max(newest + seconds - time.time(), 0), seconds))
        moving = {entry for entry, stamps in self._stamps().items() if stamps != before.get(entry)}
        if any(not tables_of(entry) for entry in moving):
            moving.update(export for export in exports if export.is_file())
        # A later export waits for an earlier one, whose verdicts must not have the last word.
        ready = next((n for n, export in enumerate(exports) if export in moving), len(exports))
        return [export for export in exports[:ready] if export.exists()]

    def find_destination(self, export: Path, directory_name: str) -> Path:
        """Return an unused path for `export` under `directory_name`, `DONE` or `REFUSED`."""
        date = f"{datetime.now():%Y-%m-%d}"
        day_names = chain([date], (f"{date}-{number}" for number in count(2)))
        paths = (self.folder / directory_name / day_name / export.name for day_name in day_names)
        return next(path for path in paths if not path.exists())

    def move_export(self, export: Path, destination: Path, note: str) -> None:
        write_text(destination.with_name(f"{destination.name}.note.txt"), note + "\n")
        export.rename(destination)

    def record_unreported_refusal(self, destination: Path, summary_line: str) -> None:
        """Keep `summary_line` until a run has reported it. Call this before the export moves."""
        name = digest(destination.relative_to(self.folder).as_posix())
        write_text(self.folder / UNREPORTED / f"{name}.txt", summary_line)

    def read_unreported_refusals(self) -> list[str]:
        paths = (self.folder / UNREPORTED).glob("*.txt")
        return sorted(path.read_text(encoding="utf-8") for path in paths)

    def clear_unreported_refusals(self) -> None:
        delete(self.folder / UNREPORTED)

    def _entries(self) -> list[Path]:
        return [path for path in self.folder.glob("[!.~]*") if path.name not in (DONE, REFUSED)]

    def _stamps(self) -> dict[Path, list[tuple[int, float, float]]]:
        """Copying may keep a file's own time, but not the time at which it last changed here."""
        found = {entry: [entry, *sorted(entry.rglob("*"))] for entry in self._entries()}
        stats = {entry: map(Path.lstat, paths) for entry, paths in found.items()}
        return {e: [(s.st_size, s.st_mtime, s.st_ctime) for s in each] for e, each in stats.items()}


def tables_of(entry: Path) -> list[Path]:
    if entry.is_file():
        return [entry] if entry.suffix.lower() in SUFFIXES | ARCHIVES else []
    # Beside other files, plain text is a note or an attachment.
    tables = SUFFIXES - {".txt"}
    return sorted(p for p in entry.glob("[!.~]*") if p.suffix.lower() in tables or recognised(p))
