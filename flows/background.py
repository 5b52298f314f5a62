"""Servers that the stages of one `dvc repro` share, and that end when it does."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from mmic.adapters.commands import is_dvc
from mmic.files import replacing

POLL_INTERVAL = 0.2  # seconds between checks of whether DVC has exited


@dataclass(frozen=True)
class Reproduction:
    dvc: psutil.Process

    @classmethod
    def current(cls) -> Reproduction | None:
        dvc = next(filter(is_dvc, psutil.Process().parents()), None)
        return cls(dvc) if dvc else None

    @classmethod
    def served(cls) -> Reproduction:
        """In a server: the one that started it."""
        return cls(psutil.Process(int(sys.argv[1])))

    def is_running(self) -> bool:
        try:
            return bool(self.dvc.is_running() and self.dvc.status() != psutil.STATUS_ZOMBIE)
        except psutil.NoSuchProcess:
            return False

    def address(self, server: str) -> str | None:
        """Return what the module `server` announces, starting it if needed; None on failure."""
        note = self._note(server)
        if not note.exists():
            command = [sys.executable, "-m", f"flows.{server}", str(self.dvc.pid)]
            nowhere = subprocess.DEVNULL
            process = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
            while process.poll() is None and not note.exists():
                time.sleep(0.01)
        return note.read_text() if note.exists() else None

    @contextmanager
    def announcing(self, server: str, address: str) -> Iterator[None]:
        note, owner = self._note(server), os.getpid()
        with replacing(note) as staging_path:
            staging_path.touch(mode=0o600)  # `address` may include a password
            staging_path.write_text(address)
        try:
            yield
        finally:
            if os.getpid() == owner:  # not one of its forks
                note.unlink(missing_ok=True)

    def _note(self, server: str) -> Path:
        return Path("data/work", f"{server}-{self.dvc.pid}-{self.dvc.create_time():.0f}").resolve()
