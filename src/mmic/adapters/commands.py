"""Running git, DVC and the project's flows, with this installation's Python."""

import os
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import psutil

from mmic.errors import MmicError

WRITING = {"repro", "run", "add", "commit", "pull", "checkout"}  # DVC's commands


class ToolError(MmicError):
    pass


def variables() -> dict[str, str]:
    # The stages say `python`, which must be this one even if its environment is not activated.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    return os.environ | {"PATH": path, "DVC_NO_ANALYTICS": "1"}


def run(
    root: Path,
    *command: str,
    environment: dict[str, str] | None = None,
    quiet: bool = True,
    input: str | None = None,
) -> str:
    settings = variables() | (environment or {})
    done = subprocess.run(
        command, cwd=root, env=settings, input=input, capture_output=quiet, text=True
    )
    if done.returncode:
        shown = " ".join(command).removeprefix(f"{sys.executable} -m ")
        cause = (done.stderr or done.stdout or "").strip().splitlines()[-10:]
        raise ToolError("\n".join([f"`{shown}` failed.", *cause]))
    return done.stdout or ""


def is_dvc(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return any(Path(word).stem == "dvc" for word in process.cmdline()[:3])
    return False


def is_busy(root: Path) -> bool:
    """Whether DVC is changing the project. Its own lock is free between one stage and the next."""
    for process in filter(is_dvc, psutil.process_iter()):
        with suppress(psutil.Error):
            if WRITING & set(process.cmdline()) and Path(process.cwd()).is_relative_to(root):
                return True
    return False


def git(root: Path, *arguments: str) -> str:
    return run(root, "git", *arguments)


def commit(root: Path, message: str, paths: list[str]) -> bool:
    """Commit what has changed in these paths, and nothing else that the user has staged."""
    paths = [path for path in paths if (root / path).exists()]
    git(root, "add", "--", *paths)
    if changed := bool(git(root, "diff", "--cached", "--name-only", "--", *paths)):
        author = ["-c", "user.name=mmic", "-c", "user.email=mmic@localhost"]
        git(root, *author, "commit", "--message", message, "--", *paths)
    return changed


def dvc(
    root: Path, *arguments: str, environment: dict[str, str] | None = None, quiet: bool = True
) -> str:
    return run(root, sys.executable, "-m", "dvc", *arguments, environment=environment, quiet=quiet)
