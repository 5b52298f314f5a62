"""Recognizing the post to erase in a row or a text, whatever the file's columns are."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import regex

from mmic.media.text import clean_text, remove_redaction_markers, wording
from mmic.sources.names import TITLES

MIN_QUERY_LENGTH = 8  # letters; a shorter phrase occurs in unrelated posts
# Words that reading removes from a text, although no other cell of the row has them.
_REMOVED_TOKENS = {*TITLES, "skip"}

RowPredicate = Callable[[Sequence[str]], bool]


@dataclass(frozen=True)
class PostVersion:
    """One stored form of a post."""

    post_id: str
    text: str
    attachment_keys: frozenset[str]


@dataclass(frozen=True)
class PostMatcher:
    """Matches the copies of the posts that a purge erases.

    Attributes:
        query: The words that the user gave, or "" if they gave an id.
        versions: The stored forms of the posts.
        quoting_attachment_keys: The attachments in which `query` can be read or heard.
    """

    query: str
    versions: frozenset[PostVersion]
    quoting_attachment_keys: frozenset[str] = frozenset()
    _query_results: dict[str, bool] = field(default_factory=dict, compare=False)

    @cached_property
    def versions_by_id(self) -> dict[str, list[PostVersion]]:
        versions: dict[str, list[PostVersion]] = {}
        for version in self.versions:
            versions.setdefault(version.post_id, []).append(version)
        return versions

    def contains_query(self, text: str) -> bool:
        """Return whether `text` has the query, in any case, spacing and punctuation."""
        if not self.query:
            return False
        if text not in self._query_results:
            self._query_results[text] = _contains_phrase(text, self.query)
        return self._query_results[text]

    def is_quoted_in(self, text: str) -> bool:
        """Return whether `text` has the query, or the whole text of a version."""
        phrases = self._list_full_texts()
        return self.contains_query(text) or any(
            _contains_phrase(text, phrase) for phrase in phrases
        )

    def matches_row(self, cells: Sequence[str], attachment_keys: set[str]) -> bool:
        """Return whether a row has the query, or both the id and the content of a version.

        An id alone is never enough: other exports use the same ids for other posts.
        """
        if any(map(self.contains_query, cells)) or attachment_keys & self.quoting_attachment_keys:
            return True
        post_ids = {cell.strip().removeprefix("'").removesuffix(".0") for cell in cells}
        return any(
            _has_content(version, cells, attachment_keys)
            for post_id in post_ids & self.versions_by_id.keys()
            for version in self.versions_by_id[post_id]
        )

    def find_spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the offsets of the query and of the versions' texts in unstructured `text`.

        Without a query, a text counts only if the line on which it starts has the post's id.
        """
        for version in self.versions:
            if len(wording(version.text)) < MIN_QUERY_LENGTH:
                continue
            for start, end in _find_phrase(version.text, text):
                line_start = text[text.rfind("\n", 0, start) + 1 : start]
                has_id = regex.search(rf"(?<!\w){regex.escape(version.post_id)}(?!\w)", line_start)
                if has_id or self.contains_query(version.text):
                    yield start, end
        if self.query:
            yield from _find_phrase(self.query, text)

    def _list_full_texts(self) -> list[str]:
        texts = (version.text for version in self.versions)
        return [text for text in texts if len(wording(text)) >= MIN_QUERY_LENGTH]


def _contains_phrase(text: str, phrase: str) -> bool:
    if wording(phrase) in wording(text):
        return True
    return _is_mostly_ascii(phrase) and _reduce_to_ascii(phrase) in _reduce_to_ascii(text)


def _reduce_to_ascii(text: str) -> str:
    """Return the wording of what no legacy encoding garbles: accented letters are dropped."""
    return wording(text.encode("ascii", "ignore").decode())


def _is_mostly_ascii(text: str) -> bool:
    """Return whether `text` has accents, and is still distinctive without those letters."""
    minimum_length = max(2 * MIN_QUERY_LENGTH, 0.8 * len(wording(text)))
    return not text.isascii() and len(_reduce_to_ascii(text)) >= minimum_length


def _find_phrase(phrase: str, text: str) -> Iterator[tuple[int, int]]:
    tokens = regex.findall(r"[\p{L}\p{N}\p{M}]+", remove_redaction_markers(phrase))
    if tokens:
        pattern = r"(?:\\[nrt]|[\W_])*".join(map(regex.escape, tokens))
        yield from (match.span() for match in regex.finditer(pattern, text, regex.IGNORECASE))


def _has_content(version: PostVersion, cells: Sequence[str], attachment_keys: set[str]) -> bool:
    if version.attachment_keys and attachment_keys:
        if version.attachment_keys.isdisjoint(attachment_keys):
            return False
        if not version.text:
            return True
    return bool(version.text) and any(
        _is_text_of_cell(version.text, index, cells) for index in range(len(cells))
    )


def _is_text_of_cell(stored_text: str, cell_index: int, cells: Sequence[str]) -> bool:
    """Return whether the cell is `stored_text`, before the complainant's details were redacted."""
    cell = cells[cell_index]
    if cell.strip() == stored_text or wording(cell) == wording(stored_text) != "":
        return True
    if _reduce_to_ascii(cell) == _reduce_to_ascii(stored_text) and _is_mostly_ascii(stored_text):
        return True
    stored_tokens = clean_text(stored_text).split()
    other_cells = [*cells[:cell_index], *cells[cell_index + 1 :]]
    removable_tokens = _REMOVED_TOKENS.union(clean_text(" ".join(other_cells)).split())
    has_phone_number = any(len(regex.findall(r"\d", other)) >= 9 for other in other_cells)
    matched_count = 0
    for token in clean_text(cell).split():
        if stored_tokens[matched_count : matched_count + 1] == [token]:
            matched_count += 1
        elif token not in removable_tokens and not (has_phone_number and token.isdigit()):
            return False
    return matched_count == len(stored_tokens) > 0 and clean_text(cell) != clean_text(stored_text)
