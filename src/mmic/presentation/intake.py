"""Describing what a file or the desk brought to a source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mmic.dataset.intake import Intake
from mmic.settings import FACT_CHECKS, Source
from mmic.sources.paths import MISSING

MAX_LISTED_IDS = 5


@dataclass(frozen=True)
class Message:
    """One line of a summary. The nightly summary leaves out `post_ids` and `option_hint`."""

    text: str
    post_ids: Sequence[str] = ()
    option_hint: str = ""

    def format_with_ids(self) -> str:
        if not self.post_ids:
            return self.text
        ellipsis = ", …" if len(self.post_ids) > MAX_LISTED_IDS else ""
        return f"{self.text}. Ids: {', '.join(self.post_ids[:MAX_LISTED_IDS])}{ellipsis}"

    def __str__(self) -> str:
        return f"{self.format_with_ids()} {self.option_hint}".rstrip()


def describe_intake(name: str, source: Source, intake: Intake) -> Iterator[Message]:
    """Yield the summary of `intake`, which went into the source `name`."""
    yield Message(_describe_counts(name, source, intake))
    if post_ids := intake.overruled_ids:
        yield Message(f"The verdict has changed on {len(post_ids):,} posts", post_ids)
    if post_ids := intake.reworded_ids:
        yield Message(f"The message has changed on {len(post_ids):,} posts", post_ids)
    if post_ids := intake.taken_back_ids:
        yield Message(f"{len(post_ids):,} posts no longer have a verdict", post_ids)
    if intake.withdrawn_count:
        yield Message(f"{intake.withdrawn_count:,} posts were withdrawn earlier, and stay out.")
    incomplete_posts = intake.posts[intake.posts["notes"] != ""]
    notes = incomplete_posts["notes"].str.replace(rf"({MISSING}) \([^;]*", r"\1", regex=True)
    for note, posts in incomplete_posts.groupby(notes):
        yield Message(f"{len(posts):,} posts keep their text, but {note}", list(posts["id"]))
    if notes.str.contains(MISSING).sum() > (intake.posts["images"].map(len) > 0).sum():
        text = "WARNING: MOST PICTURES ARE MISSING. Their paths are probably wrong."
        yield Message(text, option_hint="See --images DIR.")


def describe_opposite_verdicts(post_ids: list[str]) -> Message:
    return Message(
        f"WARNING: {len(post_ids):,} posts have the words of another post with the opposite "
        "verdict. Put the wrong one right with a file of id,verdict",
        post_ids,
    )


def _describe_counts(name: str, source: Source, intake: Intake) -> str:
    post_count = len(intake.posts)
    if not (intake.new_count or intake.updated_count):
        text = f"{name}: all {post_count:,} posts are there already. Nothing changed."
        if intake.batch:
            text += f" Batch {intake.batch} records that they came again."
        return text
    if source.format == FACT_CHECKS:
        return (
            f"{name}, batch {intake.batch}: {intake.new_count:,} new fact-checks and "
            f"{intake.updated_count:,} updated. `dvc repro index` prepares them for search."
        )
    role = "local" if source.local else "non-local"
    return (
        f"{name} ({role}), batch {intake.batch}: {intake.new_count:,} new posts and "
        f"{intake.updated_count:,} updated. Of its {post_count:,} posts, "
        f"{intake.posts['label'].count():,} have a verdict."
    )
