"""The time and peak memory of a command, or of some work in a process of its own."""

import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import pandas as pd

GIGABYTE = 1e9 if sys.platform == "darwin" else 1e6  # in the unit of `ru_maxrss`
WARM_UP = 2
# Importing mmic switches this on, and a baseline must not inherit it.
UNTUNED = {"THP_MEM_ALLOC_ENABLE": "0"}


@dataclass
class Cost:
    seconds: float
    gigabytes: float
    stages: dict[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        took = f"{self.seconds:,.1f} s" if self.seconds >= 10 else f"{self.seconds * 1000:,.0f} ms"
        return f"{took}, {self.gigabytes:.1f} GB"

    def by_stage(self) -> str:
        stages = ", ".join(f"{stage} {seconds:.0f} s" for stage, seconds in self.stages.items())
        return f"{self.seconds:,.1f} s ({stages})"


def run(folder: Path, *command: object, **variables: str) -> Cost:
    """The memory is that of the command's largest process, and on Linux no less than this one's.

    It misses the stages of `dvc repro`, which are forks of a process that DVC does not wait for.
    """
    start, marks, lines = time.perf_counter(), [], []
    process = subprocess.Popen(
        list(map(str, command)),
        cwd=folder,
        env=os.environ | {"PYTHONUNBUFFERED": "1"} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    for line in process.stdout:
        lines.append(line)
        if stage := re.match(r"Running stage '(\w+)'", line):
            marks.append((stage[1], time.perf_counter()))
    _, status, usage = os.wait4(process.pid, 0)
    end = time.perf_counter()
    if status:
        sys.exit(f"{command} failed:\n{''.join(lines[-30:])}")
    stages = {name: until - since for (name, since), (_, until) in pairwise([*marks, ("", end)])}
    return Cost(end - start, usage.ru_maxrss / GIGABYTE, stages)


def against_plain(posts: pd.DataFrame, plain: list, product: list) -> str:
    """Each side is a function that makes the work, and its arguments."""
    theirs, ours = a_post(posts, *plain, **UNTUNED), a_post(posts, *product)
    return (
        f"{theirs.seconds / ours.seconds:.1f}× plain ({ours} against {theirs}), "
        f"{1 / ours.seconds:,.1f} posts a second"
    )


def a_post(posts: pd.DataFrame, make: Callable, *arguments: object, **variables: str) -> Cost:
    """The cost of each post to the work that `make` returns, once a few have warmed it up."""
    with patch.dict(os.environ, variables), ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_a_post, posts, make, arguments).result()


def _a_post(posts: pd.DataFrame, make: Callable, arguments: tuple) -> Cost:
    work = make(*arguments)
    work(posts[:WARM_UP])
    start = time.perf_counter()
    work(posts[WARM_UP:])
    seconds = (time.perf_counter() - start) / (len(posts) - WARM_UP)
    return Cost(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / GIGABYTE)
