"""Where a project keeps things."""

import os
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from mmic.errors import MmicError
from mmic.settings import FACT_CHECKS, Settings, Source, load_settings
from mmic.transaction import recover

DEMO_SOURCES = {
    "demo-fakeddit": Source(format="fakeddit", local=False),
    "demo-real411": Source(format="real411", local=True),
    "demo-fact-checks": Source(format=FACT_CHECKS, local=False),
}


def _at(relative: str) -> property:
    return property(lambda project: project.root / relative)


@dataclass(frozen=True)
class Project:
    root: Path

    params = _at("params.yaml")
    placeholders = _at("placeholders")
    words = _at("words.yaml")
    raw = _at("data/raw")
    demo_data = _at("data/demo")
    code = _at("data/code")
    ingested = _at("data/ingested")
    filtered = _at("data/filtered")
    scanned = _at("data/scanned")
    posts = _at("data/prepared/posts.parquet")
    features = _at("data/features")
    study_features = _at("data/study-features")
    index = _at("data/index")
    models = _at("data/models")
    runs = _at("data/evaluated/runs.json")
    registry = _at("data/registry")
    study = _at("data/study")
    reports = _at("reports")
    inbox = _at("data/inbox")
    desk = _at("data/desk/desk.db")
    desk_snapshots = _at("data/raw/_desk")  # no source's name starts with an underscore
    purge_journal = _at("data/work/purge.json")
    schedule_lock = _at("data/work/schedule.lock")

    @classmethod
    def nearest(cls) -> "Project | None":
        """The project that holds the working directory, if any does."""
        folders = (Path.cwd(), *Path.cwd().parents)
        roots = (f for f in folders if (f / "params.yaml").exists() and (f / "flows").is_dir())
        if root := next(roots, None):
            recover(root)
        return cls(root) if root else None

    @classmethod
    def find(cls) -> "Project":
        if project := cls.nearest():
            return project
        raise MmicError("This is not an mmic project. Go to one, or make one: mmic init DIR")

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.params)

    def now(self) -> datetime:
        return datetime.now(ZoneInfo(self.settings.time_zone))

    @property
    def home(self) -> Path:
        """The real project, when this is the copy in which DVC runs an experiment."""
        return Path(os.environ.get("DVC_ROOT", self.root)).resolve()

    @property
    def work(self) -> Path:
        """Checkpoints and finished fits, which only save time: the folder can be deleted."""
        return self.home / "data/work"

    @property
    def caches(self) -> list[Path]:
        """Every folder that holds stores, so that what one has computed no other does again."""
        home = Project(self.home)
        scratch = (self.work / name for name in ("recent", "queue", "rulings", "desk", "index"))
        return [home.features, home.study_features, home.scanned, home.index, *scratch]

    @property
    def is_experiment(self) -> bool:
        return "DVC_EXP_BASELINE_REV" in os.environ

    @property
    def is_demo(self) -> bool:
        return not self.settings.ingest.sources

    @property
    def is_demo_pending(self) -> bool:
        """Whether the project uses the demo, and the `ingest` stage has yet to write it."""
        return self.is_demo and not all(self.source_folder(name).exists() for name in self.listed)

    @property
    def listed(self) -> dict[str, Source]:
        return self.settings.ingest.sources or DEMO_SOURCES

    @property
    def sources(self) -> dict[str, Source]:
        """Those of posts, without those of fact-checks."""
        return {name: each for name, each in self.listed.items() if each.format != FACT_CHECKS}

    def source_folder(self, name: str) -> Path:
        return Path(self.demo_data if self.is_demo else self.raw) / name
