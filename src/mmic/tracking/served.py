"""The model as MLflow serves it. MLflow stores this file itself, so nothing is pickled."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from mmic.inference.detector import Detector
from mmic.project import Project
from mmic.sources.objects import read_request
from mmic.startup import set_library_switches


class ServedModel(PythonModel):
    # The signature is given when the model is logged, not drawn from these annotations.
    _skip_type_hint_validation = True

    def load_context(self, context: Any) -> None:
        set_library_switches()
        self.detector = Detector(Path(context.artifacts["model"]), Project.nearest())

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        return self.detector.score(read_request(model_input))


set_model(ServedModel())
