"""What the feature store must hold for a project's models."""

from collections import defaultdict
from typing import Any

import pandas as pd

from mmic.experiments.training import open_features, open_study_features
from mmic.features.featurizer import KINDS, Featurizer, Shard, input_keys
from mmic.features.hub import pin
from mmic.features.precision import resolved
from mmic.features.store import stores_in
from mmic.files import write_json
from mmic.models.registry import family
from mmic.project import Project
from mmic.settings import Encoding, Features, MessageEncoding, PhotoEncoding
from mmic.sources.posts import read_posts
from mmic.storage.withdrawals import apply_withdrawals, compute_withdrawal_digest


def pin_features(project: Project) -> None:
    """Settle each encoder's revision and the precision, for every later stage to follow."""
    pinned, wanted = pinned_encoders(project.settings.features), project.settings.features.precision
    if (wanted, pinned["precision"]) == ("auto", "int8") and not _gains_by_int8(project):
        pinned["precision"] = "fp32"
    write_json(project.features / "encoders.json", pinned)


def _gains_by_int8(project: Project) -> bool:
    """Not if its photographs are encoded in fp32 already. The demo has too few to convert for."""
    photos = list(input_keys(PhotoEncoding(), read_posts(project.posts)))
    stores = (store for store in stores_in(project.features) if store.name == "photos")
    used = {s.recipe["precision"] for s in stores if len(s.lacking(photos)) < len(photos)}
    return not project.is_demo and ("int8" in used or "fp32" not in used)


def pinned_encoders(features: Features) -> dict[str, Any]:
    settings = features.model_dump()
    for kind in ("text", "image"):
        settings[kind]["encoder"] = pin(settings[kind]["encoder"])
    settings["subject"] = pin(settings["subject"])
    for named in (settings["plus"], *settings["alternatives"].values()):
        named.update({kind: list(map(pin, named[kind])) for kind in ("texts", "images")})
        named["multilingual"] = named["multilingual"] and pin(named["multilingual"])
    for own in settings["originals"].values():
        own.update({kind: pin(name) for kind, name in own.items() if name})
    return settings | {"precision": resolved(features.precision)}


def featurizer_for(project: Project, study: bool) -> Featurizer:
    if study:
        return open_study_features(project)
    return open_features(project, writable=True)[1]


def missing_shards(project: Project, most: int, for_study: bool) -> dict[str, list[Shard]]:
    """For each encoder in use, a word on what it has yet to encode, and that work in parts."""
    featurizer, missing = featurizer_for(project, for_study), dict[str, list[Shard]]()
    for spec, posts in _needed(project, for_study).items():
        shards = featurizer.shards(spec, posts, most)
        count = sum(len(shard.inputs) for shard in shards)
        name = spec.encoder.rpartition("@")[0] or "no encoder"
        if count or not for_study:
            line = f"Encoding {count:,} new {KINDS[type(spec)]} with {name}."
            missing.setdefault(line, []).extend(shards)
    return missing


def tidy_features(project: Project, for_study: bool) -> None:
    """Encoders that are no longer in use keep their vectors too, but not a withdrawn post's."""
    posts = read_posts(project.posts)
    keys: dict[str, set[str]] = defaultdict(set)
    for kind, name in KINDS.items():
        keys[name] |= input_keys(kind(), posts)
    root = project.study_features if for_study else project.features
    with apply_withdrawals(root, compute_withdrawal_digest(project, project.sources)):
        for store in stores_in(root):
            store.tidy(keys[store.name])


def _needed(project: Project, for_study: bool) -> dict[Encoding, pd.DataFrame]:
    """Each encoder in use, and the posts that it must encode."""
    posts, encoders = read_posts(project.posts), open_features(project)[0]
    study, names = project.settings.study, project.settings.train.models
    if for_study:
        has_curve = bool(study.curve.local_posts and posts["local"].any())
        names = [*study.models, *[study.curve.model] * has_curve]
    wanted = [family(name).inputs(encoders, posts) for name in dict.fromkeys(names)]
    for each in map(family, study.models if for_study else []):
        wanted += [each.inputs(other, posts) for other in each.variants(encoders).values()]
    if not for_study and any(family(name).can_be_champion for name in names):
        wanted.append({MessageEncoding(encoder=encoders.subject): posts[posts["local"]]})
    rows: dict[Encoding, pd.Index] = {}
    for inputs in wanted:
        rows |= {spec: own.index.union(rows.get(spec, own.index)) for spec, own in inputs.items()}
    return {spec: posts.loc[own] for spec, own in rows.items()}
