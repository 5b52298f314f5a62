"""MLflow's models from before 0.3.0 hold a script that imports this from here."""

from mmic.inference.detector import Detector as Detector
