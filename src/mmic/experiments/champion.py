"""What answers for a project today."""

from mmic.experiments.history import History
from mmic.inference.detector import Detector
from mmic.inference.matcher import Matcher
from mmic.project import Project


def champion(project: Project) -> Matcher:
    """Before there is one, the project's fact-checks and rulings answer alone."""
    history = History(project.registry)
    return Detector(history.model(key), project) if (key := history.champion) else Matcher(project)
