"""Saying what a night's training came to."""

from prefect import task

from mmic.dataset.stored import rulings_to_first_model
from mmic.experiments.history import History
from mmic.project import Project


@task
def describe_outcome(project: Project, decided_before: int) -> list[str]:
    history = History(project.registry)
    if len(history.events) == decided_before:
        is_held = (
            history.champion and history.decisions[history.aliases["challenger"]].action == "held"
        )
        standing = history.status() if is_held or history.is_paused else []
        return ["No new model was registered.", *standing]

    # MLflow takes seconds to import, and a night with nothing new has no use for it.
    from mmic.tracking.registry import mirror

    key = history.aliases["challenger"]
    number = mirror(project)[key]
    scores = [
        f"{result['metrics']['f1_macro']:.2f} on {source}"
        for source, result in history.run(key).test.items()
        if "f1_macro" in result["metrics"]
    ]
    return [
        f"Version {number} has a test macro F1 of {', '.join(scores) or 'none'}.",
        *history.status(),
    ]


@task
def too_few_rulings(project: Project) -> list[str]:
    """A word on them, if there is nothing to train on yet. The queue then rests on fact-checks."""
    is_ready = project.is_demo or History(project.registry).champion
    lacking = {} if is_ready else rulings_to_first_model(project)
    needs = " and ".join(f"{count} more posts ruled {name}" for name, count in lacking.items())
    return [f"A first model needs {needs}."] if lacking else []
