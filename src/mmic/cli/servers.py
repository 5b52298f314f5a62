"""Starting servers for as long as a command runs, and leaving none of their processes behind."""

import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil
from filelock import FileLock, Timeout

from mmic.adapters.commands import variables
from mmic.errors import MmicError

HOST = "127.0.0.1"
MARK = "MMIC_SERVER"  # a variable that every descendant inherits, even one whose parent has died
GRACE_SECONDS = 10


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    log: Path

    def check(self) -> None:
        if self.process.poll() is not None:
            raise MmicError(f"The {self.log.stem} has stopped. See {self.log}.")

    def wait_for(self, address: str) -> None:
        while True:
            self.check()
            with suppress(httpx.HTTPError):
                httpx.get(address, trust_env=False).raise_for_status()
                return
            time.sleep(0.3)


@contextmanager
def until_stopped(lock: Path, refusal: str) -> Iterator[None]:
    """Any polite signal ends the body as Ctrl+C does. Only one command at a time has the lock."""
    for name in {"SIGINT", "SIGTERM", "SIGHUP"} & set(dir(signal)):
        if name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as by nohup
            signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), FileLock(lock, blocking=False):
            yield
    except Timeout:
        raise MmicError(refusal) from None


@contextmanager
def started(
    command: list[str], root: Path, log: Path, settings: dict[str, str], port: int | None = None
) -> Iterator[Server]:
    """The log names the server. What a killed command left of it is stopped first."""
    stop(log)
    if port:
        refuse_taken(port)
    try:
        with log.open("w") as file:
            process = subprocess.Popen(
                command,
                cwd=root,
                env=variables() | settings | {MARK: str(log)},
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,  # Ctrl+C must not end a server before its worker
            )
        yield Server(process, log)
    finally:
        stop(log)


def stop(log: Path) -> None:
    for end in (psutil.Process.terminate, psutil.Process.kill):
        family = [p for p in psutil.process_iter(["environ"]) if _mark(p) == str(log)]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                end(member)
        psutil.wait_procs(family, GRACE_SECONDS)


def _mark(process: psutil.Process) -> str | None:
    return (process.info["environ"] or {}).get(MARK)


def refuse_taken(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        raise MmicError(f"Port {port} is in use. Choose another with --port.") from None
