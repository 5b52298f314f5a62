"""Models that flag misinformation in posts with text and images."""

import os
from typing import TYPE_CHECKING

from mmic.startup import set_library_switches

if TYPE_CHECKING:
    from mmic.inference.detector import Detector

__version__ = "0.4.0.dev0"
CHAMPION_URI = "models:/mmic@champion"


def load(model: str | os.PathLike[str] = CHAMPION_URI) -> "Detector":
    """The champion of the project that holds the working directory, or an address or a folder."""
    set_library_switches()
    from mmic.project import Project
    from mmic.tracking.loading import load_detector

    return load_detector(os.fspath(model), Project.nearest())
