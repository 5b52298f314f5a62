"""Running each stage as a fork of one process, which has imported the libraries already.

Importing takes longer than most stages do. A fork writes where its stage's command would have,
gives that command its exit code, and is stopped if that command is.
"""

import os
import select
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from tempfile import mkdtemp

from flows import STAGES
from flows.background import POLL_INTERVAL, Reproduction
from mmic.files import delete
from mmic.startup import tune_garbage_collection

STREAMS = [0, 1, 2]
STARTED = b"."


def run_forked(stage: str, reproduction: Reproduction) -> int | None:
    """The stage's exit code, or None if it has yet to be run. Forking is safe only on Linux."""
    if sys.platform != "linux" or not (address := reproduction.address("fork_server")):
        return None
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(address)
            socket.send_fds(server, [stage.encode()], STREAMS)
            if server.recv(1) != STARTED:
                return None
        except OSError:
            return None
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the fork, which tidies up
        return int(server.recv(8) or 1)


def serve(reproduction: Reproduction) -> str | None:
    """In each fork it returns, with the stage to run. In the server it returns None, at the end."""
    folder = Path(mkdtemp(prefix="mmic-"))  # only this user may enter
    with (
        socket.create_server(address := str(folder / "stages"), family=socket.AF_UNIX) as listener,
        reproduction.announcing("fork_server", address),
    ):
        while reproduction.is_running():
            if select.select([listener], [], [], POLL_INTERVAL)[0]:
                with listener.accept()[0] as command:
                    if stage := _fork(command):
                        return stage
    delete(folder)
    return None


def _fork(command: socket.socket) -> str | None:
    name, streams, *_ = socket.recv_fds(command, 100, len(STREAMS))
    _preload("launch", stage := name.decode())
    command.send(STARTED)
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    if not (fork := os.fork()):
        signal.signal(signal.SIGINT, on_interrupt)
        for stream, number in zip(streams, STREAMS, strict=True):
            os.dup2(stream, number)
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
        return stage
    for stream in streams:
        os.close(stream)
    _preload(*(later for earlier, later in pairwise(STAGES) if earlier == stage))
    while not (ended := os.waitpid(fork, os.WNOHANG))[0]:
        if select.select([command], [], [], 0.02)[0]:  # the command has gone
            os.kill(fork, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(ended[1])
    with suppress(OSError):
        command.send(str(code if code >= 0 else 128 - code).encode())  # as a shell gives it
    signal.signal(signal.SIGINT, on_interrupt)
    return None


def _preload(*flows: str) -> None:
    with suppress(Exception):  # its fork fails in the same way, and says why
        for name in flows:
            import_module(f"flows.{name}")


if __name__ == "__main__":
    tune_garbage_collection()
    if stage := serve(reproduction := Reproduction.served()):
        sys.argv[1:] = [stage]
        import_module("flows.launch").launch(stage, reproduction)
