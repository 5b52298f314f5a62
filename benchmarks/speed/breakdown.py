"""The floor that the processor sets: each job's arithmetic, at the pace of its best products."""

import time
import timeit
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np
import onnxruntime
import pandas as pd
import torch
from inputs import SCREEN, enlarged, photos, screenshots
from onnx import TensorProto, helper, numpy_helper
from pipeline import DESK
from product import keyed
from torch.utils.flop_counter import FlopCounterMode

from mmic.dataset.stored import stored_pictures
from mmic.features import onnx
from mmic.features.featurizer import KINDS, Featurizer
from mmic.matching.scan import scan_pictures
from mmic.models.registry import family
from mmic.parallel import thread_count
from mmic.project import Project
from mmic.settings import Features
from mmic.sources.posts import picture_keys, read_posts

POSTS, SIDE = 16, 2048


def _pace(multiply) -> float:
    return 2 * SIDE**3 / min(timeit.repeat(multiply, number=1, repeat=10)) / 1e9


def paces() -> str:
    square = torch.rand(SIDE, SIDE)
    weights = {"w": np.ones((SIDE, SIDE), np.int8), "scale": np.ones(SIDE, np.float32)}
    node = helper.make_node("DynamicQuantizeMatMul", ["x", *weights], ["y"], domain="com.microsoft")
    ends = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in "xy")
    held = [numpy_helper.from_array(array, name) for name, array in weights.items()]
    versions = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph([node], "product", *ends, held)
    model = helper.make_model(graph, opset_imports=versions, ir_version=10)
    fp32 = _pace(lambda: square @ square)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    int8 = _pace(lambda: session.run(None, {"x": square.numpy()}))
    return f"Billions of operations a second, at best: {fp32:.0f} in fp32, {int8:.0f} in int8"


def arithmetic(posts: pd.DataFrame, read, model: str) -> Iterator[str]:
    """Counted in PyTorch, whichever runs it."""
    for spec in family(model).encodings(Features()):
        in_torch = patch.object(onnx, "is_quicker", lambda *_: False)
        with in_torch, FlopCounterMode(display=False) as counter:
            Featurizer(read, "fp32").vectors(spec, posts)
        if operations := counter.get_total_flops() / len(posts) / 1e9:
            yield f"{KINDS[type(spec)]} by {spec.encoder.partition('@')[0]} {operations:.1f}"


def inside_ocr(posts: pd.DataFrame) -> float:
    """The seconds that a post spends in the two networks, shared among the cores."""
    spent, run = [], onnxruntime.InferenceSession.run

    def timed(*arguments):
        start = time.thread_time()
        try:
            return run(*arguments)
        finally:
            spent.append(time.thread_time() - start)

    posts, featurizer = keyed(posts)
    with patch.object(onnxruntime.InferenceSession, "run", timed):
        scan_pictures(keys := picture_keys(posts), featurizer.read, [], set(keys))
    return sum(spent) / thread_count() / len(posts)


def measure(folder) -> Iterator[str]:
    project = Project(folder / DESK)
    for source, posts in read_posts(project.posts).groupby("source"):
        few = posts.sample(POSTS, random_state=0)
        for model in ("mmic+", "mmic"):
            counts = ", ".join(arithmetic(few, stored_pictures(project), model))
            yield f"Billions of operations a post of {source}, in {model}: {counts}"
    screens = enlarged(screenshots(POSTS), SCREEN, folder / "large")
    kinds = {"photo": photos(POSTS), "screenshot": screenshots(POSTS), "whole screen": screens}
    for kind, posts in kinds.items():
        yield f"Inside OCR's networks, a {kind}: {inside_ocr(posts) * 1000:.0f} ms"
