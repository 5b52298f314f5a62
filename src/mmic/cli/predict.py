"""Scoring a file of posts, or one post."""

from pathlib import Path

from mmic import CHAMPION_URI
from mmic.cli.inputs import check_output, read_input
from mmic.experiments.history import History
from mmic.project import Project
from mmic.settings import Layout, Settings
from mmic.sources.reading import remarks_on

CAUTION = "The model has learnt what misinformation looks like. It checks no facts."


def predict(
    source: Path | None,
    text: str | None,
    pictures: list[Path],
    output: Path | None,
    model: str,
    explain: int | None,
    layout: Layout,
    images: Path | None,
) -> list[str]:
    check_output(output, source, [".html", ".csv", ".xlsx", ".jsonl"])
    project = Project.nearest()
    settings = project.settings if project else Settings()
    posts = read_input(settings, source, text, pictures, layout, images)

    # These take seconds to import, so they wait until the input has been checked.
    from mmic.inference.matcher import Matcher
    from mmic.inference.output import in_words
    from mmic.inference.pipeline import triage
    from mmic.tracking.loading import load_detector

    detector = Matcher(project)  # enough, if the project has evidence but no champion yet
    if (
        model != CHAMPION_URI
        or not project
        or History(project.registry).champion
        or not detector.index
    ):
        detector = load_detector(model, project)
    explain = settings.predict.explain if explain is None else explain
    queue, warnings = triage(detector, posts, explain, [output] if output else [])
    cautions = [CAUTION, *(f"WARNING: {line}" for line in warnings)]
    if not output:
        return [*in_words(queue.iloc[0]), *cautions]
    counts = f"{len(queue):,} posts, {queue['needs_review'].sum():,} need review"
    remarks = remarks_on(source, layout.chats) if source else []
    return [f"Wrote {output}: {counts}.", *cautions, *remarks]
