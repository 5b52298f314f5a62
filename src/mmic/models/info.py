"""What a saved model says of itself, in model.json."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from mmic.errors import MmicError
from mmic.files import read_versioned
from mmic.settings import Precision, TrainingSet

FORMAT = 2
UNCHECKED = "the model awaits this release's checks, which `dvc repro` runs"

Scores = dict[str, int | float]


class SourceInfo(BaseModel):
    local: bool
    posts: int
    misinformation: int
    hash: str


class Validation(BaseModel):
    target: Scores  # on the local posts, or on all if none is local
    sources: dict[str, Scores]


class LanguageInfo(BaseModel):
    groups: int  # that were held out
    decides: bool
    rulings_needed: int  # at the least; none if it has enough of them, and no skill


class ReviewInfo(BaseModel):
    obstacle: str | None = UNCHECKED  # with one, every post goes to review
    encoder: str | None = None  # of subjects, if there were enough local posts to compare with
    languages: dict[str, LanguageInfo] = {}
    rulings_needed: int = 0  # for a language that is not among them


class ModelInfo(BaseModel):
    format: int = FORMAT
    model: str
    setting: TrainingSet
    demo: bool
    placeholders: list[str]
    for_local: bool
    fine_tuned: bool
    precision: Precision
    settings: dict[str, Any]  # the sections of params.yaml that shaped it
    encoders: list[str]
    data: dict[str, SourceInfo]
    exports: list[str]
    curve: list[Scores]
    validation: Validation
    review: ReviewInfo = ReviewInfo()
    design: dict[str, Any] = {}  # the family's own

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / "model.json").is_file():
            raise MmicError(f"{folder} holds no mmic model: it has no model.json.")
        return cls.model_validate(read_versioned(folder / "model.json", FORMAT))
