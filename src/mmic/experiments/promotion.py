"""Every way in which the champion changes: by the gate, or by a person's word."""

from mmic.errors import MmicError
from mmic.experiments.card import model_card
from mmic.experiments.gate import judge
from mmic.experiments.history import Decision, History, Provenance, read_runs
from mmic.experiments.training import open_features
from mmic.inference.detector import Detector
from mmic.project import Project
from mmic.sources.posts import read_posts


def challenge(project: Project, origin: Provenance) -> list[str]:
    """Keep the candidate in the registry, and put it through the gate."""
    history = History(project.registry)
    run = next((run for run in read_runs(project) if run.candidate), None)
    if not run or run.key in {history.champion, *history.rolled_back}:
        return []
    run = run.model_copy(update=origin.model_dump())
    history.keep(project.models / run.name, run, model_card(run))
    decision = _decide(project, history, run.key)
    if [(e.model, e.reason) for e in history.events[-1:]] != [(run.key, decision.reason)]:
        history.record(run.key, decision)
    return history.status()


def _decide(project: Project, history: History, key: str) -> Decision:
    if not history.champion:
        return Decision(action="promoted", reason="it is the first")
    if history.is_paused:
        return Decision(action="held", reason="the champion was rolled back")
    challenger, champion = Detector(history.model(key)), history.model(history.champion)
    # The champion's encoders may be others, whose vectors do not belong in the feature store.
    featurizer = open_features(project)[1]
    decision = judge(challenger, champion, read_posts(project.posts), featurizer, history.released)
    if decision.uncompared and history.is_waived and not project.is_demo:
        return Decision(action="promoted", reason=f"a person released it, though {decision.reason}")
    return decision


def roll_back(history: History, versions: dict[str, str], version: int | None) -> None:
    """To a version, or else to the last champion that was not a demo."""
    *earlier, current = history.champions
    choices = [key for key in earlier if not history.run(key).demo]
    if version is not None:
        choices = [key for key in history.keys if versions[key] == str(version)]
    if not choices or choices[-1] == current:
        raise MmicError(
            f"There is no {f'version {version}' if version else 'earlier champion'} to go back "
            f"to. The champion is version {versions[current]}; `mmic ui` shows the others."
        )
    reason = "a person chose it"
    history.record(choices[-1], Decision(action="rolled back", reason=reason, replaced=current))


def release(history: History) -> None:
    key, reason = history.aliases["challenger"], "a person released it"
    held = [batch.export for batch in history.decisions[key].batches]
    exports, waived = [e for e in held if e not in history.released], bool(history.uncompared)
    if not (exports or waived or history.is_paused):
        raise MmicError("Nothing is held.")
    history.record(key, Decision(action="released", reason=reason, exports=exports, waived=waived))
