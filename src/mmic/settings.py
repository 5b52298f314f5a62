"""The typed contents of params.yaml, one class a section."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
)
from ruamel.yaml import YAML, YAMLError

from mmic.errors import MmicError

FACT_CHECKS = "fact-checks"  # the one format that holds no posts
TIME_ZONE = "Africa/Johannesburg"


def _known_zone(name: str) -> str:
    if name != TIME_ZONE and name not in available_timezones():
        raise ValueError(f'"{name}" is not a time zone, such as {TIME_ZONE}')
    return name


def renamed_split(by: str) -> str:
    return "random" if by == "lot" else by  # as earlier releases had it


TimeZone = Annotated[str, AfterValidator(_known_zone)]
Share = Annotated[float, Field(gt=0, lt=1)]
SourceName = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]*$")]
Word = Annotated[str, BeforeValidator(str)]  # unquoted, YAML does not read true or 1 as text
Verdict = Literal["misinformation", "not misinformation", "no verdict"]
Topic = Literal["hate speech", "incitement", "harassment"]
Precision = Literal["fp32", "bf16", "int8"]
Device = Literal["auto", "cpu", "cuda", "mps"]
MODELS = ["nb", "lr", "bert", "resnet", "mmic", "mmic+"]  # of the default study
Phase = Literal["cv", "test"]
TrainingSet = Literal["non-local", "mixed", "local"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Layout(Section):
    """How a file names its columns and words its verdicts, where that differs from ours."""

    columns: dict[str, str] = {}
    verdicts: dict[Word, Verdict] = {}
    month_first: bool = False
    time_zone: TimeZone = TIME_ZONE  # of dates that state none
    # The values of --chat. They can be people's names, so they are never serialized.
    chats: tuple[str, ...] = Field(default=(), exclude=True)

    def overlaid(self, other: "Layout") -> "Layout":
        """Only what either has stated counts as stated."""
        own = self.model_dump(include=set(Layout.model_fields), exclude_unset=True)
        both = {"columns": self.columns | other.columns, "verdicts": self.verdicts | other.verdicts}
        stated = other.model_dump(include=set(Layout.model_fields), exclude_unset=True)
        return Layout.model_validate(own | stated | both | {"chats": other.chats or self.chats})


class Source(Layout):
    format: str
    local: bool


class Ingest(Section):
    sources: dict[SourceName, Source] = {}


class Filter(Section):
    drop_topics: list[Topic] = ["hate speech", "incitement", "harassment"]


class Scan(Section):
    read_text: bool = True
    speech: str = "openai/whisper-base@e37978b90ca9030d5170a5c07aadb050351a65bb"


class Split(Section):
    by: Annotated[Literal["random", "date"], BeforeValidator(renamed_split)] = "random"
    test: Share = 0.2
    validation: Share = 0.15
    seed: NonNegativeInt = 0


class TextEncoding(Section):
    encoder: str = "google-bert/bert-base-uncased@86b5e0934494bd15c9632b12f734a8a67f723594"
    max_tokens: Annotated[int, Field(ge=8)] = 300


class ImageEncoding(Section):
    encoder: str = "microsoft/resnet-50@34c2154c194f829b11125337b98c8f5f9965ff19"
    size: Annotated[int, Field(ge=32)] = 560
    common_width: PositiveInt | None = 256


class MessageEncoding(TextEncoding):
    """Encodes the whole message, with the text in its pictures: uncleaned, a window at a time."""


class SentenceEncoding(MessageEncoding):
    """For search. LaBSE's sentence vector is its pooler's output; most others' is the mean."""

    pooling: Literal["mean", "pooler"] = "mean"

    @classmethod
    def of(cls, encoder: str) -> Self:
        return cls(encoder=encoder, pooling="pooler" if encoder == LABSE else "mean")


class MultilingualEncoding(SentenceEncoding):
    """A post's message in the form in which search holds it, so that they share their vectors."""


class CaptionEncoding(MessageEncoding):
    """Only of posts with a photograph: an image-and-text model adds nothing to the others."""


class PhotoEncoding(ImageEncoding):
    """Leaves out screenshots whose message has been read."""


class PixelEncoding(ImageEncoding):
    """The picture itself, made small, for networks that learn from pixels."""

    encoder: str = ""
    size: Annotated[int, Field(ge=32)] = 48


Encoding = TextEncoding | ImageEncoding

SIGLIP = "google/siglip2-base-patch16-224@75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
LABSE = "sentence-transformers/LaBSE@836121a0533e5664b21c7aacc5d22951f2b8b25b"
MINILM = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41"


class Encoders(Section):
    """Those of MMiC+. An image-and-text model is named in both lists."""

    texts: list[str] = ["FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b", SIGLIP]
    images: list[str] = [SIGLIP]
    image_size: Annotated[int, Field(ge=32)] = 224
    multilingual: str | None = LABSE

    def image_encodings(self) -> list[Encoding]:
        return [PhotoEncoding(encoder=name, size=self.image_size) for name in self.images]


class Originals(Section):
    """A cited model's own encoders, in the place of the project's."""

    text: str | None = None
    image: str | None = None
    pair: str | None = None


class Features(Section):
    text: TextEncoding = TextEncoding()
    image: ImageEncoding = ImageEncoding()
    plus: Encoders = Encoders()
    alternatives: dict[SourceName, Encoders] = {}
    subject: str = MINILM
    originals: dict[str, Originals] = {}
    precision: Precision | Literal["auto"] = "auto"

    def text_for(self, model: str) -> TextEncoding:
        own = self.originals.get(model, Originals()).text
        return self.text.model_copy(update={"encoder": own}) if own else self.text

    def image_for(self, model: str) -> ImageEncoding:
        own = self.originals.get(model, Originals()).image
        return self.image.model_copy(update={"encoder": own, "size": 224}) if own else self.image

    def pair_for(self, model: str) -> str | None:
        pairs = (name for name in self.plus.images if name in self.plus.texts)
        return self.originals.get(model, Originals()).pair or next(pairs, None)


class Review(Section):
    error_rate: Share = 0.05
    confidence: Share = 0.9
    out_of_distribution: Share = 0.08
    false_alarms: Share = 0.01


class Train(Section):
    models: Annotated[list[str], Field(min_length=1)] = ["mmic+"]
    settings: Annotated[list[TrainingSet], Field(min_length=1)] = list(get_args(TrainingSet))
    fine_tune: bool = False
    seed: NonNegativeInt = 0
    review: Review = Review()


class LabellingCurve(Section):
    model: str = "mmic+"
    local_posts: list[PositiveInt] = [25, 50, 100, 200, 400]


class Study(Section):
    models: list[str] = MODELS
    classes: list[Literal[2, 3, 6]] = [2, 3, 6]
    settings: list[TrainingSet] = list(get_args(TrainingSet))
    phases: list[Phase] = ["cv", "test"]
    repeats: PositiveInt = 5
    fine_tune: bool = False
    curve: LabellingCurve = LabellingCurve()
    timed_posts: NonNegativeInt = 0
    min_class_posts: PositiveInt = 5
    non_local_sample: tuple[PositiveInt, PositiveInt] | None = None
    all_non_local: bool = False
    local_test_posts: PositiveInt | None = None


class Report(Section):
    f1: Literal["macro", "weighted"] = "macro"
    resamples: Annotated[int, Field(ge=100)] = 2000


class Evaluate(Section):
    plot_points: Annotated[int, Field(ge=2)] = 200


class Register(Section):
    enabled: bool = True
    name: Annotated[str, Field(pattern=r"^[\w.-]+$")] | None = None


class Search(Section):
    encoder: str = (
        "sentence-transformers/all-mpnet-base-v2@e8c3b32edf5434bc2275fc9bab85f82640a19130"
    )
    multilingual: str = LABSE
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2@233902d25c440f23af6f7d6e94d2946bac0bee0a"


class Predict(Section):
    explain: NonNegativeInt = 20


class Desk(Section):
    name: str = ""
    audit: Annotated[float, Field(ge=0, le=1)] = 0.05


class Settings(Section):
    time_zone: TimeZone = TIME_ZONE
    device: Device = "auto"
    real411: Layout = Layout()
    table: Layout = Layout()
    ingest: Ingest = Ingest()
    filter: Filter = Filter()
    scan: Scan = Scan()
    split: Split = Split()
    features: Features = Features()
    models: dict[str, Any] = {}  # each family checks its own keys
    train: Train = Train()
    evaluate: Evaluate = Evaluate()
    # Every pydantic model already has an attribute called `register`.
    registration: Register = Field(default=Register(), alias="register")
    study: Study = Study()
    report: Report = Report()
    search: Search = Search()
    predict: Predict = Predict()
    desk: Desk = Desk()

    def layout(self, format: str, source: str | None = None) -> Layout:
        """The layout for all files of a format, refined by what was said of one source."""
        general = {"real411": self.real411, "table": self.table}.get(format, Layout())
        general = Layout(time_zone=self.time_zone).overlaid(general)
        known = self.ingest.sources.get(source or "")
        if known and known.format != format:
            return general.overlaid(Layout(verdicts=known.verdicts))
        return general.overlaid(known or Layout())


def read_yaml(path: Path) -> Any:
    """Read YAML with its comments, so that it can be written back as the user left it."""
    try:
        return YAML().load(path)
    except YAMLError as error:
        raise MmicError(f"{path.name} is not valid YAML: {error}") from None


def validated[Kind: BaseModel](kind: type[Kind], values: Any, place: str) -> Kind:
    try:
        return kind.model_validate(values or {})
    except ValidationError as error:
        faults = [
            f"{place}{'.'.join(map(str, fault['loc']))}: "
            + ("no such setting" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()
        ]
        raise MmicError("\n".join(faults)) from None


def load_settings(path: Path) -> Settings:
    return validated(Settings, read_yaml(path), f"{path.name}, ")
