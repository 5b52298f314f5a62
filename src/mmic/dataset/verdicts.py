"""Applying `resolve_verdict` to the stored rows of a source."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from mmic.dataset.merge import current_posts
from mmic.dataset.raw import Origin, SourceHistory
from mmic.domain.verdicts import (
    LABEL_BY_OUTCOME,
    DeskEntry,
    ExportedPost,
    Outcome,
    resolve_verdict,
)
from mmic.files import digest
from mmic.media.text import compute_text_key, wording
from mmic.sources.posts import TAKEN_BACK, UNDECIDED

EntriesById = Mapping[str, Sequence[DeskEntry]]

_OUTCOME_BY_LABEL = {label: outcome for outcome, label in LABEL_BY_OUTCOME.items()}
_NO_VERDICT_BY_OUTCOME = {Outcome.NONE: TAKEN_BACK, Outcome.UNDECIDED: UNDECIDED}
_REPLAYED_COLUMNS = ["id", "text", "images", "replaces", "label", "no_verdict", "origin", "added"]


def compute_content_key(text: str, attachment_keys: Sequence[str]) -> str:
    """Return the key that ties a ruling to a post's exact text and attachments."""
    return digest(text + ",".join(attachment_keys))


def build_verdict_columns(outcomes: Sequence[Outcome], index: pd.Index) -> pd.DataFrame:
    """Return `outcomes` as the `label` and `no_verdict` columns of a post."""
    labels = [LABEL_BY_OUTCOME.get(outcome) for outcome in outcomes]
    no_verdicts = [_NO_VERDICT_BY_OUTCOME.get(outcome, "") for outcome in outcomes]
    return pd.DataFrame(
        {
            "label": pd.Series(labels, index, dtype="Int8"),
            "no_verdict": pd.Series(no_verdicts, index, dtype="str"),
        }
    )


def combine_entries(history: SourceHistory, log_entries: EntriesById) -> dict[str, list[DeskEntry]]:
    """Return by post id the entries that are in the desk's batches, in its log, or in both."""
    entries: dict[str, set[DeskEntry]] = defaultdict(set)
    for row in history.entries.itertuples(index=False):
        entries[row.id].add(DeskEntry(row.time, row.rating, row.content_key))
    for post_id, post_entries in log_entries.items():
        entries[post_id].update(post_entries)
    return {post_id: sorted(post_entries) for post_id, post_entries in entries.items()}


def resolve_posts(history: SourceHistory, log_entries: EntriesById) -> pd.DataFrame:
    """Return the current posts of a source, with their verdicts.

    Args:
        history: The stored rows of the source.
        log_entries: The entries of the desk's log by post id. Training passes none, and so sees
            the rulings that were ingested.

    Returns:
        The columns of `current_posts`, and `verdict_time` for the posts that the desk ruled on.
    """
    posts = current_posts(history.rows).drop(columns=["origin", "added"])
    entries = combine_entries(history, log_entries)
    exported_posts = replay_exports(history, entries, entries.keys())
    ruled_ids = posts["id"][posts["id"].isin(exported_posts.keys())]
    verdicts = [resolve_verdict(exported_posts[post_id], entries[post_id]) for post_id in ruled_ids]
    columns = build_verdict_columns([verdict.outcome for verdict in verdicts], ruled_ids.index)
    for name, values in columns.items():
        posts.loc[ruled_ids.index, name] = values
    # A ruling that was overruled when it was ingested, and is in force again, has no labelled row.
    posts["stratum"] = posts["stratum"].fillna(posts["label"])
    times = pd.Series([verdict.time for verdict in verdicts], ruled_ids.index, dtype="str")
    return posts.assign(verdict_time=times.reindex(posts.index, fill_value=""))


def replay_exports(
    history: SourceHistory, entries: EntriesById, post_ids: Collection[str]
) -> dict[str, ExportedPost]:
    """Return what exports and correction files state about each of `post_ids` that is stored."""
    rows = history.rows[history.rows["id"].isin(post_ids)]
    replays: dict[str, _PostReplay] = defaultdict(_PostReplay)
    for row in rows[_REPLAYED_COLUMNS].itertuples(index=False):
        replays[row.id].apply_row(row, entries.get(row.id, []))
    return {post_id: replay.build_post() for post_id, replay in replays.items()}


@dataclass
class _PostReplay:
    """The state of one post while its stored rows are applied, oldest first."""

    text: str = ""
    attachment_keys: list[str] = field(default_factory=list)
    versions: list[tuple[str, list[str]]] = field(default_factory=list)
    message_time: str = ""
    outcome: Outcome = Outcome.NONE
    outcome_time: str = ""
    last_exported_outcome: Outcome | None = None

    def apply_row(self, row: Any, entries: Sequence[DeskEntry]) -> None:
        if row.origin == Origin.DESK:
            return  # Its verdict is computed again from `entries`.
        self._apply_content(row)
        outcome = _read_outcome(row)
        if outcome is None:
            return
        if row.origin == Origin.EXPORT:
            is_repeated = outcome == self.outcome == self.last_exported_outcome
            self.last_exported_outcome = outcome
        elif row.origin == Origin.DESK_WITHOUT_ENTRIES:
            # If the log has lost the ruling behind this row, the row counts as a correction.
            # Such a batch is timed to the second.
            earlier_entries = [entry for entry in entries if entry.time[:19] <= row.added[:19]]
            is_repeated = resolve_verdict(self.build_post(), earlier_entries).outcome == outcome
        else:
            is_repeated = False
        if not is_repeated:
            self.outcome = outcome
            self.outcome_time = row.added

    def _apply_content(self, row: Any) -> None:
        """Merge the row's text and attachments by the rules of `merge_rows`."""
        previous_text = self.text
        is_replacement = row.replaces is not pd.NA and bool(row.replaces)
        if is_replacement:
            self.text = ""
            self.attachment_keys = []
        self.text = row.text or self.text
        self.attachment_keys = list(dict.fromkeys([*self.attachment_keys, *row.images]))
        is_first_row = not self.versions
        self.versions.append((self.text, self.attachment_keys))
        is_reworded = previous_text not in ("", self.text) and (
            wording(self.text) != wording(previous_text)
        )
        if is_first_row or is_replacement or is_reworded:
            self.message_time = row.added
            self.last_exported_outcome = None

    def build_post(self) -> ExportedPost:
        content_keys = frozenset(
            compute_content_key(text, attachment_keys)
            for text, attachment_keys in self.versions
            if attachment_keys == self.attachment_keys and _is_same_text(text, self.text)
        )
        return ExportedPost(content_keys, self.message_time, self.outcome, self.outcome_time)


def _is_same_text(text: str, other_text: str) -> bool:
    return text == other_text or compute_text_key(text) == compute_text_key(other_text)


def _read_outcome(row: Any) -> Outcome | None:
    """Return the outcome that `row` states, or None if its verdict is blank."""
    if row.no_verdict:
        return Outcome.UNDECIDED if row.no_verdict == UNDECIDED else Outcome.NONE
    return None if row.label is pd.NA else _OUTCOME_BY_LABEL[row.label]
