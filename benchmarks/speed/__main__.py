"""mmic's speed beside the plain implementation and AutoGluon, on a quiet machine.

Needs MMIC_REAL_DATA. The later parts use the project and models that `pipeline` leaves in FOLDER.
"""

import argparse
from pathlib import Path

import breakdown
import encoders
import interfaces
import pipeline
import rival
import scale

from mmic.features.hardware import best_device
from mmic.features.precision import best_precision
from mmic.parallel import thread_count
from mmic.startup import set_library_switches

USUAL = ["demo", "pipeline", "interfaces", "models", "breakdown", "autogluon"]


def main() -> None:
    set_library_switches()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--autogluon", metavar="PYTHON", help="the Python that has AutoGluon")
    parser.add_argument("--only", nargs="+", choices=[*USUAL, "scale", "study"], default=USUAL)
    options = parser.parse_args()
    (folder := options.folder.resolve()).mkdir(exist_ok=True)
    print(f"On {best_device()} with {thread_count()} threads, in {best_precision()}", flush=True)
    parts = {
        "demo": pipeline.demo(folder),
        "study": pipeline.study(folder),
        "pipeline": pipeline.measure(folder),
        "models": encoders.measure(folder),
        "interfaces": interfaces.measure(folder),
        "autogluon": rival.measure(folder, options.autogluon) if options.autogluon else [],
        "breakdown": breakdown.measure(folder),
        "scale": scale.measure(),
    }
    for part in options.only:
        print(breakdown.paces(), flush=True)  # a shared machine's pace drifts
        for line in parts[part]:
            print(line, flush=True)


if __name__ == "__main__":
    main()
