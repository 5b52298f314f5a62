"""Every entry point sets OpenMP's wait policy before PyTorch loads."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ENTRY_POINTS = {
    "command": "from mmic.cli import main; sys.argv = ['mmic', '--help']; main()",
    "flows": "import flows",
    "python": "import mmic; mmic.load('no-such-model')",
    "mlflow": "from mmic.tracking.served import ServedModel; ServedModel().load_context(None)",
}
# It reports the policy when PyTorch is first imported, or else when the entry point ends.
PROBE = """
import os, sys

def report(*_):
    print("policy:", os.environ.get("OMP_WAIT_POLICY"), flush=True)
    os._exit(0)

sys.addaudithook(lambda event, args: event == "import" and args[0] == "torch" and report())
try:
    {}
finally:
    report()
"""


def run_python(code, **variables):
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    return subprocess.run(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[1],
        env=environment | variables,
        capture_output=True,
        text=True,
        check=True,
    )


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
def test_wait_policy_is_set_before_pytorch_loads(entry_point):
    assert run_python(PROBE.format(ENTRY_POINTS[entry_point])).stdout.endswith("policy: PASSIVE\n")


def test_user_wait_policy_is_kept():
    result = run_python(PROBE.format("import flows"), OMP_WAIT_POLICY="ACTIVE")
    assert result.stdout == "policy: ACTIVE\n"


@pytest.mark.skipif(sys.platform != "linux", reason="GOMP_SPINCOUNT is specific to GNU OpenMP")
def test_openmp_runtime_of_pytorch_does_not_spin():
    result = run_python("import flows, torch", OMP_DISPLAY_ENV="VERBOSE")
    assert "GOMP_SPINCOUNT = '0'" in result.stderr
