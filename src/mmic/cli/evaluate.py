"""Scoring a model on a labelled table."""

from pathlib import Path

from mmic.cli.inputs import check_output, known_layouts
from mmic.dataset.merge import merge_rows, refuse_conflicts
from mmic.project import Project
from mmic.settings import Layout, Settings
from mmic.sources.posts import FIELDS
from mmic.sources.reading import fit_of, read_labelled

TITLES = {"f1_macro": "macro F1", "accuracy": "accuracy", "reviewed": "share reviewed"}


def evaluate(
    source: Path, output: Path | None, model: str, layout: Layout, images: Path | None
) -> list[str]:
    project = Project.nearest()
    settings = project.settings if project else Settings()
    output = output or (project.reports if project else Path()) / f"evaluation-{source.stem}.csv"
    check_output(output, source, [".csv"])
    format, layout = max(known_layouts(settings, layout), key=lambda each: fit_of(source, *each))
    refuse_conflicts(rows := read_labelled(source, format, layout, images))
    rows = merge_rows(rows[FIELDS])
    rows["date"] = rows["date"].dt.tz_convert(settings.time_zone)

    # These take seconds to import, so they wait until the input has been checked.
    from mmic.experiments.evaluation import evaluate_posts
    from mmic.tracking.loading import load_detector

    evaluation = evaluate_posts(load_detector(model, project), rows)
    slices = evaluation.write(output)
    if project:
        from mmic.tracking.runs import log_evaluation

        log_evaluation(project, source.name, model, evaluation.detector.info, slices)
    whole = slices.iloc[0]
    return [
        f"{whole['posts']:,} posts were scored, with 95% intervals:",
        *(
            "  {} {:.3f} ({:.3f} to {:.3f})".format(title, *whole[[n, f"{n}_low", f"{n}_high"]])
            for n, title in TITLES.items()
            if n in whole
        ),
        f"{whole['confident_errors']:,} errors were confident, and "
        f"{whole['errors_without_review']:,} would have passed without review.",
        *(f"Left out {n:,}, each because {why}." for why, n in evaluation.left_out.items()),
        f"Wrote {output} and {output.with_suffix('.html')}.",
    ]
