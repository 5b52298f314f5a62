"""A person's word on the champion: going back to an earlier one, or letting a held one through."""

from collections.abc import Iterator
from contextlib import contextmanager

from mmic.adapters.commands import ToolError, dvc, is_busy
from mmic.errors import Busy, MmicError
from mmic.experiments import promotion
from mmic.experiments.history import History
from mmic.files import delete
from mmic.project import Project
from mmic.tracking.address import champion_uri
from mmic.tracking.registry import mirror


def roll_back(project: Project, version: int | None) -> list[str]:
    with _deciding(project) as history:
        promotion.roll_back(history, mirror(project), version)
        number = mirror(project)[history.champions[-1]]
    return [f"{champion_uri(project)} is version {number} again.", *history.status()]


def release(project: Project) -> list[str]:
    with _deciding(project) as history:
        promotion.release(history)
    return ["Released. Tonight's run, or `dvc repro register`, puts new models through the gate."]


@contextmanager
def _deciding(project: Project) -> Iterator[History]:
    history = History(project.registry)
    if not history.champion:
        raise MmicError("There is no champion yet. Train one with `dvc repro`, or `dvc pull`.")
    if is_busy(project.root):
        raise Busy
    yield history
    # Unless dvc.lock has the decision, `dvc checkout` or an experiment would undo it.
    # Committing also tells DVC that `register` is done; the missing token says that it is not.
    try:
        dvc(project.root, "commit", "--force", "register")
    except ToolError:  # such as after a failed run, which leaves the stage without its inputs
        print("The decision is not in dvc.lock until `dvc repro register` has run.")
    delete(project.code / "registry")
