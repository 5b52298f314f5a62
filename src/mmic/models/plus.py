"""MMiC+: a kernel classifier on a post's whole message and its photographs, in any language.

English posts go to a head on English encoders. Others go to a head on a multilingual encoder,
which learns from the posts of every language. Neither loads the other's encoders.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat

from mmic.features.featurizer import Featurizer, are_pictured
from mmic.media.language import is_english
from mmic.media.messages import messages
from mmic.models.base import Curve, Family, Job, Model, Tensors, prefixed, target_posts, under
from mmic.models.kernel import Choice, Head, fit_head
from mmic.models.parts import LETTERS, MULTILINGUAL, Parts
from mmic.settings import Encoders, Encoding, Features, Section

ENGLISH, TEXT_ONLY = "english", "text only"
FEWEST_GROUPS = 20  # for cross-validation on them to decide anything
FEWEST_PICTURED = 500  # and as many others, for each kind to get a head
MANY_FOREIGN = 0.2  # a share of all posts, at which non-local ones teach the multilingual head

Penalty = Annotated[float, Field(ge=0.01)]
Part = Literal["text", "picture", "agreement", "letters"]


class Plus(Section):
    parts: Annotated[list[Part], Field(min_length=1)] = list(get_args(Part))
    penalties: Annotated[list[Penalty], Field(min_length=1)] = [0.03, 0.3, 3]
    non_local_weights: list[PositiveFloat] = [0.1, 1]
    max_posts: Annotated[int, Field(ge=100)] = 6000


class PlusSettings(Section):
    plus: Plus = Plus()


class MmicPlus(Family):
    title, Settings, reads_screenshots = "MMiC+", PlusSettings, True

    def encodings(self, features: Features) -> list[Encoding]:
        needs = Parts(features.plus).encodings
        return list(dict.fromkeys(spec for specs in needs.values() for spec in specs))

    def inputs(self, features: Features, posts: pd.DataFrame) -> dict[Encoding, pd.DataFrame]:
        needed, english = super().inputs(features, posts), _are_english(posts)
        parts, teachers = Parts(features.plus).encodings, _teachers(posts, english)
        for spec in parts.get(MULTILINGUAL, []):
            needed[spec] = teachers
            if len(teachers) == len(posts):  # else a model may lack that head
                texts = (specs[0] for name, specs in parts.items() if name.startswith("text"))
                needed |= dict.fromkeys(texts, posts[english])
        return needed

    def variants(self, features: Features) -> dict[str, Features]:
        others = features.alternatives.items()
        return {name: features.model_copy(update={"plus": other}) for name, other in others}

    def obstacle(self, job: Job) -> str | None:
        return None

    def fit(self, job: Job, featurizer: Featurizer) -> tuple[Model, Curve]:
        return PlusModel(Parts(job.encoders.plus), _fit_heads(job, featurizer)), []

    def restore(self, design: dict[str, Any], tensors: Tensors) -> Model:
        def head(chosen: dict[str, Any], own: Tensors) -> Head:
            weight = chosen["non_local_weight"]
            return Head(Choice(tuple(chosen["parts"]), chosen["penalty"], weight), own)

        named = Encoders(**design["named"])
        if "heads" not in design:  # format 1
            return PlusModel(Parts(named, captions_only=False), {ENGLISH: head(design, tensors)})
        heads = {name: head(own, under(name, tensors)) for name, own in design["heads"].items()}
        return PlusModel(Parts(named), heads)


@dataclass(frozen=True)
class PlusModel:
    parts: Parts
    heads: dict[str, Head]

    @property
    def encoders(self) -> list[Encoding]:
        names = (name for head in self.heads.values() for name in head.encoded_parts)
        return list(dict.fromkeys(spec for name in names for spec in self.parts.encodings[name]))

    def letters_for(self, post: pd.DataFrame) -> Tensors:
        """What the head for a table's one post has learnt of letters, if anything."""
        head = self.heads[self._heads_for(post)[0]]
        return head.tensors if LETTERS in head.choice.parts else {}

    def _heads_for(self, posts: pd.DataFrame) -> np.ndarray:
        first = next(iter(self.heads))
        chosen = np.full(len(posts), first, object)
        if TEXT_ONLY in self.heads:
            chosen[~are_pictured(posts)] = TEXT_ONLY
        if first != MULTILINGUAL and MULTILINGUAL in self.heads:
            chosen[~_are_english(posts)] = MULTILINGUAL
        return chosen

    def probabilities(self, posts: pd.DataFrame, featurizer: Featurizer) -> np.ndarray:
        chosen, first = self._heads_for(posts), next(iter(self.heads.values()))
        found = np.zeros((len(posts), first.tensors["coefficients"].shape[1]))
        for name, head in self.heads.items():
            if (rows := chosen == name).any():
                found[rows] = head.probabilities(self.parts, posts[rows], featurizer)
        return found

    def state(self) -> tuple[dict[str, Any], Tensors]:
        tensors: Tensors = {}
        for name, head in self.heads.items():
            tensors |= prefixed(name, head.tensors)
        heads = {name: vars(head.choice) for name, head in self.heads.items()}
        return {"named": self.parts.named.model_dump(), "heads": heads}, tensors


def _are_english(posts: pd.DataFrame) -> np.ndarray:
    return np.array(list(map(is_english, messages(posts))), bool)


def _teachers(posts: pd.DataFrame, english: np.ndarray) -> pd.DataFrame:
    """The multilingual head's posts. Search encodes the local ones in any case."""
    return posts if 1 - english.mean() >= MANY_FOREIGN else posts[posts["local"]]


def _fit_heads(job: Job, featurizer: Featurizer) -> dict[str, Head]:
    posts, wanted = job.part("train"), job.settings.plus.parts
    parts, english = Parts(job.encoders.plus).encodings, _are_english(posts)
    names = [name for name in [*parts, LETTERS] if name.split()[0] in wanted]
    teachers = _teachers(posts, english)
    if MULTILINGUAL not in parts or "text" not in wanted or len(set(job.labels(teachers))) < 2:
        return _english_heads(job, names, featurizer)[0]

    targets = target_posts(posts)
    is_foreign = ~english[posts.index.isin(targets.index)]
    foreign, familiar = targets[is_foreign], targets[~is_foreign]
    can_judge = foreign["group"].nunique() >= FEWEST_GROUPS
    # Letters carry nothing from one language to another, so only such posts can earn them a place.
    shared = [n for n in names if n.startswith("picture") or (n == LETTERS and can_judge)]
    across, across_errors = fit_head(
        replace(job, posts=teachers),
        [MULTILINGUAL, *shared],
        featurizer,
        foreign.index if can_judge else None,
    )
    if can_judge and familiar["group"].nunique() < FEWEST_GROUPS:
        return {MULTILINGUAL: across}
    learnt = posts[english] if len(set(job.labels(familiar))) > 1 else posts
    within, errors = _english_heads(replace(job, posts=learnt), names, featurizer)
    if can_judge and (across_errors - errors).mean() < 0:
        return {MULTILINGUAL: across}
    return within | {MULTILINGUAL: across}


def _english_heads(
    job: Job, names: list[str], featurizer: Featurizer
) -> tuple[dict[str, Head], pd.Series]:
    """A flood of posts without photographs would crowd the others out of one exact fit."""
    targets = target_posts(job.part("train"))
    pictured, kinds = are_pictured(targets), {ENGLISH: targets}
    is_mixed = min(pictured.sum(), (~pictured).sum()) >= FEWEST_PICTURED
    if is_mixed and len(targets) > job.settings.plus.max_posts:
        kinds = {ENGLISH: targets[pictured], TEXT_ONLY: targets[~pictured]}
    fits = {name: fit_head(job, names, featurizer, meant_for=own) for name, own in kinds.items()}
    errors = pd.concat(own for _, own in fits.values())
    return {name: head for name, (head, _) in fits.items()}, errors
