"""Every model family. A family's libraries load only when it is used."""

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from mmic.errors import MmicError
from mmic.settings import MODELS, Settings

if TYPE_CHECKING:
    from mmic.models.base import Family

# The name in params.yaml, and the file and class in this folder. Reports follow this order.
FAMILIES = {
    "nb": "tfidf:NaiveBayes",
    "lr": "tfidf:Logistic",
    "bert": "neural:Bert",
    "resnet": "neural:ResNet",
    "mmic": "neural:Mmic",
    "eann": "eann:Eann",
    "mvae": "mvae:Mvae",
    "spotfake+": "spotfake:SpotFake",
    "cnn": "cnn:Cnn",
    "cb-fake": "cb_fake:CbFake",
    "fnd-clip": "fnd_clip:FndClip",
    "mmic+": "plus:MmicPlus",
}


@cache
def family(name: str) -> "Family":
    if name not in FAMILIES:
        raise MmicError(f'There is no model "{name}" (there are: {", ".join(FAMILIES)}).')
    found: Family = resolve_name(f"mmic.models.{FAMILIES[name]}")()
    return found


def title(model: str) -> str:
    """The study names a model with other encoders "MODEL NAME"."""
    name, _, variant = model.partition(" ")
    return family(name).title + f" ({variant})" * bool(variant)


def check_settings(settings: Settings) -> None:
    """Refuse the names and the `models` section of params.yaml, if no family knows them."""
    used = [*settings.train.models, *settings.study.models, settings.study.curve.model]
    unknown = set(settings.models)
    for name in [*used, *MODELS, *FAMILIES]:  # the others take seconds to load
        if name in used or unknown:
            unknown -= {key for key, _ in family(name).settings(settings.models)}
    if unknown:
        raise MmicError(f"params.yaml, models.{min(unknown)}: no such setting")
    if strangers := settings.features.originals.keys() - FAMILIES.keys():
        raise MmicError(f"params.yaml, features.originals.{min(strangers)}: no such model")
