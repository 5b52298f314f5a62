"""The project's own registry. MLflow's is a mirror of it, and can be rebuilt from it.

history.json     each decision about a model, oldest first
<key>/model/     the model's files
<key>/run.json   its settings, curves and results
"""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from mmic.files import read_json, read_versioned, replacing, write_json, write_text
from mmic.models.info import ModelInfo
from mmic.project import Project

FORMAT = 1

Action = Literal["promoted", "rejected", "held", "released", "rolled back"]


class SuspectBatch(BaseModel):
    source: str
    batch: int
    export: str
    posts: int
    disagree: int
    usual_error: float


class Decision(BaseModel):
    action: Action
    reason: str
    batches: list[SuspectBatch] = []
    uncompared: Literal["error", "too few posts"] | None = None
    posts: int | None = None  # on which the two models were compared
    log_loss: dict[str, float] = {}
    replaced: str = ""  # the model that was rolled back
    exports: list[str] = []  # that a person released
    waived: bool = False  # whether they let the comparison go


class Event(Decision):
    time: str
    model: str


class Provenance(BaseModel):
    commit: str = ""
    occasion: str = "earlier"  # the night, experiment or command
    raw: dict[str, dict[str, str]] = {}  # each source's DVC hash and batches
    files: dict[str, str] = {}  # those with which DVC gives that data again


class Run(ModelInfo, Provenance):
    """A trained model, with its results on the test posts of each source."""

    name: str
    key: str
    candidate: bool
    test: dict[str, dict[str, Any]]


def read_runs(project: Project) -> list[Run]:
    """Those of the latest training."""
    return [Run(**run) for run in read_json(project.runs)]


@dataclass(frozen=True)
class History:
    folder: Path

    @property
    def events(self) -> list[Event]:
        file = self.folder / "history.json"
        return [Event(**e) for e in read_versioned(file, FORMAT)["events"]] if file.exists() else []

    @property
    def keys(self) -> list[str]:
        """Every model, in the order of its version."""
        return list(dict.fromkeys(event.model for event in self.events))

    @property
    def champions(self) -> list[str]:
        """Those that have not been rolled back, in order: the last is today's."""
        line: list[str] = []
        for event in self.of("promoted", "rolled back"):
            line = [key for key in line if key not in (event.model, event.replaced)]
            line.append(event.model)
        return line

    @property
    def champion(self) -> str | None:
        return next(reversed(self.champions), None)

    @property
    def aliases(self) -> dict[str, str]:
        if not (champion := self.champion):
            return {}
        judged = self.of("promoted", "rejected", "held")
        return {"champion": champion, "challenger": judged[-1].model}

    @property
    def decisions(self) -> dict[str, Event]:
        """The gate's last word on each model."""
        return {event.model: event for event in self.of("promoted", "rejected", "held")}

    @property
    def rolled_back(self) -> set[str]:
        return {event.replaced for event in self.of("rolled back")} - set(self.champions)

    @property
    def is_paused(self) -> bool:
        """After a rollback the next model would most likely repeat the fault."""
        return [e.action for e in self.of("rolled back", "released")][-1:] == ["rolled back"]

    @property
    def released(self) -> list[str]:
        return [export for event in self.of("released") for export in event.exports]

    @property
    def uncompared(self) -> str | None:
        """Why the latest model is held for want of a comparison with the champion, if it is."""
        last = self.of("promoted", "rejected", "held", "rolled back")[-1:]
        return last[0].uncompared if last else None

    @property
    def is_waived(self) -> bool:
        """Whether a person has said that the champion may be replaced without a comparison."""
        last = self.of("promoted", "rolled back", "released")[-1:]
        return bool(last and last[0].waived)

    def of(self, *actions: Action) -> list[Event]:
        return [event for event in self.events if event.action in actions]

    def status(self) -> list[str]:
        """How things stand, and what a person can do about it."""
        if self.is_paused:
            return ["No model is promoted after a rollback. To let them be: `mmic release`."]
        last = self.decisions[self.aliases["challenger"]]
        lines = [f"The latest model was {last.action}: {last.reason}."]
        if self.uncompared:
            lines.append("To promote it without a comparison: `mmic release`.")
        return lines + [
            "Check those verdicts. If they are right: `mmic release`. "
            f"If not: `mmic remove {batch.source} --batch {batch.batch}`."
            for batch in last.batches
            if batch.export not in self.released
        ]

    def model(self, key: str) -> Path:
        return self.folder / key / "model"

    def run(self, key: str) -> Run:
        return Run(**read_json(self.folder / key / "run.json"))

    def keep(self, model: Path, run: Run, card: str) -> None:
        if run.key not in self.keys:
            with replacing(self.folder / run.key) as draft:
                shutil.copytree(model, draft / "model")
                write_text(draft / "model" / "README.md", card)
                write_json(draft / "run.json", run.model_dump())

    def record(self, key: str, decision: Decision) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        events = [*self.events, Event(time=now, model=key, **decision.model_dump())]
        stated = [event.model_dump(exclude_defaults=True) for event in events]
        write_json(self.folder / "history.json", {"format": FORMAT, "events": stated})
