"""The paper's BERT, ResNet and MMiC: two layers on its encoders, frozen or fine-tuned."""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from mmic.features.featurizer import Featurizer
from mmic.models.base import Curve, Family, Job, Model, Tensors
from mmic.settings import Encoding, Features, Section


class Head(Section):
    hidden: PositiveInt = 256
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.3


class Recipe(Section):
    learning_rate: PositiveFloat = 1e-3
    weight_decay: Annotated[float, Field(ge=0)] = 0.01
    batch_size: PositiveInt = 32
    accumulate: PositiveInt = 1
    epochs: PositiveInt = 10
    patience: PositiveInt = 4


class CitedRecipe(Recipe):
    epochs: PositiveInt = 20
    patience: PositiveInt = 5


class LearningRates(Section):
    bert: PositiveFloat = 1e-5
    resnet: PositiveFloat = 1e-3
    mmic: PositiveFloat = 5e-6


class FineTuning(Section):
    learning_rates: LearningRates = LearningRates()
    weight_decay: Annotated[float, Field(ge=0)] = 0.01
    batch_size: PositiveInt = 8
    accumulate: PositiveInt = 2
    epochs: PositiveInt = 10
    patience: PositiveInt = 3
    processes: PositiveInt | Literal["auto"] = "auto"

    def recipe(self, model: str) -> Recipe:
        shared = self.model_dump(exclude={"learning_rates", "processes"})
        return Recipe(learning_rate=getattr(self.learning_rates, model), **shared)


class NeuralSettings(Section):
    head: Head = Head()
    frozen: Recipe = Recipe()
    cited: CitedRecipe = CitedRecipe()
    fine_tuning: FineTuning = FineTuning()


class Mmic(Family):
    """PyTorch takes seconds to import, so it waits until a network is needed."""

    title, Settings = "MMiC", NeuralSettings
    can_fine_tune = is_random = stops_early = True

    def encodings(self, features: Features) -> list[Encoding]:
        return [features.text, features.image]

    def obstacle(self, job: Job) -> str | None:
        return None

    def fit(self, job: Job, featurizer: Featurizer) -> tuple[Model, Curve]:
        if job.tunes_encoders:
            from mmic.models import finetune

            return finetune.fit(job, featurizer)
        from mmic.models import frozen

        return frozen.fit(job, featurizer)

    def restore(self, design: dict[str, Any], tensors: Tensors) -> Model:
        config = dict(design)
        if config.pop("kind") == "fine-tuned":
            from mmic.models import network

            return network.restore(config, tensors)
        from mmic.models import frozen

        return frozen.restore(config, tensors)


class Bert(Mmic):
    title, can_be_champion, obstacle = "BERT", False, Family.obstacle

    def encodings(self, features: Features) -> list[Encoding]:
        return [features.text]


class ResNet(Mmic):
    title, can_be_champion = "ResNet", False

    def encodings(self, features: Features) -> list[Encoding]:
        return [features.image]

    def obstacle(self, job: Job) -> str | None:
        return None if job.has_pictures else "no training post has a picture"
