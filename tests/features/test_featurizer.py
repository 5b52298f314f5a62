import shutil

import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmic.dataset.demo.drawing import scene
from mmic.errors import MmicError
from mmic.features import onnx
from mmic.features.encoders import ImageEncoder, TextEncoder, as_tensors
from mmic.features.featurizer import Featurizer
from mmic.features.hardware import autocast, for_inference
from mmic.features.hub import locate, pin
from mmic.features.int8 import quantised
from mmic.features.pixels import common_form
from mmic.features.store import Store
from mmic.features.texts import by_length
from mmic.models.registry import family
from mmic.settings import CaptionEncoding, MessageEncoding, TextEncoding
from tests.making import encoded

PICTURES = {"a": encoded(scene(1, False)), "b": encoded(scene(2, True))}


@pytest.fixture
def featurizer():
    return Featurizer(PICTURES.__getitem__, "fp32")


def test_a_texts_vector_does_not_depend_on_its_batch(featurizer, tiny_settings):
    spec = tiny_settings.features.text
    alone = featurizer.texts(spec, ["Short!"])
    together = featurizer.texts(spec, ["word " * 500, "", "short"])
    np.testing.assert_allclose(alone[0], together[2], atol=1e-5)


def test_several_pictures_are_averaged_and_none_is_marked(featurizer, tiny_settings):
    a, b, both, none = featurizer.pictures(tiny_settings.features.image, ["a", "b", "ab", ""])
    np.testing.assert_allclose(both, (a + b) / 2, atol=1e-6)
    assert np.isnan(none).all()


def test_bf16_gives_nearly_the_same_vectors(featurizer, tiny_settings, monkeypatch):
    monkeypatch.setattr(onnx, "is_quicker", lambda *_: False)
    coarse, spec = Featurizer(featurizer.read, "bf16"), tiny_settings.features
    for method, arguments in (("texts", (spec.text, ["a post"])), ("pictures", (spec.image, "a"))):
        exact, near = (getattr(each, method)(*arguments) for each in (featurizer, coarse))
        assert 0 < np.linalg.norm(exact - near) < 0.05 * np.linalg.norm(exact)


@pytest.mark.parametrize(("precision", "reused"), [("fp32", True), ("bf16", False)])
def test_picture_vectors_under_the_first_key_are_reused_only_in_fp32(
    tiny_settings, tmp_path, precision, reused
):
    spec = tiny_settings.features.image
    recipe = spec.model_dump() | {"precision": precision, "preprocessing": 1}
    stale = pa.table({"key": ["a"], "vector": pa.array([[7.0]], pa.list_(pa.float32(), 1))})
    Store(tmp_path, "pictures", recipe).locate(["a"], lambda _: [stale])
    vectors = Featurizer(PICTURES.__getitem__, precision, tmp_path).pictures(spec, ["a"])
    assert (vectors.tolist() == [[7]]) == reused


def test_rounding_the_weights_once_changes_no_vector(tiny_settings):
    features, pixels = tiny_settings.features, torch.randint(256, (2, 32, 32, 3), dtype=torch.uint8)
    for spec in [*family("mmic").encodings(features), *family("mmic+").encodings(features)]:
        encoder = TextEncoder(spec) if isinstance(spec, TextEncoding) else ImageEncoder(spec)
        is_text = isinstance(encoder, TextEncoder)
        inputs = as_tensors(encoder.tokenize(["a post"])) if is_text else {"pixels": pixels}
        with torch.inference_mode(), autocast("bf16"):
            assert torch.equal(encoder.eval()(**inputs), for_inference(encoder, "bf16")(**inputs))


def test_the_first_layers_can_be_spared_the_rounding():
    torch.manual_seed(0)
    layers, inputs = torch.nn.Sequential(*(torch.nn.Linear(8, 8) for _ in "ab")), torch.rand(8)
    exact = layers[0](inputs)
    first, second = for_inference(layers, "bf16", exact_layers=1).cpu()
    with autocast("bf16"):
        assert torch.equal(first(inputs), exact) and second.weight.dtype == torch.bfloat16


def test_folding_normalisation_changes_no_vector(tiny_settings):
    encoder = ImageEncoder(tiny_settings.features.image)
    pixels = torch.randint(256, (4, 32, 32, 3), dtype=torch.uint8)
    encoder.train()(pixels)  # gives the normalisation statistics of its own
    torch.testing.assert_close(encoder.eval()(pixels), encoder.freeze()(pixels))


def test_a_pictures_size_and_format_do_not_reach_the_encoder(tiny_settings):
    files = [encoded(scene(1, False).resize((1600, 1200))), encoded(scene(1, False), "JPEG")]
    large, small = (common_form(data, tiny_settings.features.image) for data in files)
    assert (large.size, large.format) == (small.size, small.format) == ((256, 192), "JPEG")


@given(st.lists(st.integers(1, 300)))
def test_batches_hold_each_text_once_within_the_budget(lengths):
    batches = by_length(lengths, 512)
    assert sorted(n for batch in batches for n in batch) == list(range(len(lengths)))
    assert all(len(batch) * max(lengths[n] for n in batch) <= 512 for batch in batches)


def test_an_encoder_that_has_changed_is_refused(tiny_settings, tmp_path):
    shutil.copytree(locate(tiny_settings.features.text.encoder)[0], tmp_path / "bert")
    pinned = pin(str(tmp_path / "bert"))
    (tmp_path / "bert/config.json").write_text("{}")
    with pytest.raises(MmicError, match="has changed"):
        locate(pinned)


def test_the_end_of_a_long_message_counts(featurizer, tiny_settings):
    first, second = ("word " * 100 + ending for ending in ("true", "false"))
    for spec in (MessageEncoding(encoder=name) for name in tiny_settings.features.plus.texts):
        assert not np.allclose(*featurizer.texts(spec, [first, second]))
    assert np.allclose(*featurizer.texts(tiny_settings.features.text, [first, second]))


def test_an_image_and_text_model_at_the_wrong_size_says_so(featurizer, tiny_settings):
    (spec,) = tiny_settings.features.plus.image_encodings()
    with pytest.raises(MmicError, match="takes pictures of 32 pixels"):
        featurizer.pictures(spec.model_copy(update={"size": 64}), ["a"])


def test_a_few_texts_get_the_same_vectors_as_many_do(tiny_settings, monkeypatch):
    texts = ["a", "a longer post", "word " * 200]
    specs = [MessageEncoding(encoder=name) for name in tiny_settings.features.plus.texts]
    few = [Featurizer(None, "fp32").texts(spec, texts) for spec in specs]
    monkeypatch.setattr(onnx, "is_quicker", lambda *_: False)
    for spec, vectors in zip(specs, few, strict=True):
        np.testing.assert_allclose(Featurizer(None, "fp32").texts(spec, texts), vectors, atol=1e-4)


def test_int8_stays_close_and_hardly_depends_on_the_batch(featurizer, tiny_settings):
    (photo,) = tiny_settings.features.plus.image_encodings()
    caption, texts = CaptionEncoding(encoder=photo.encoder), ["a post", "another, longer post"]
    for method, spec, inputs in (("pictures", photo, ["a", "b"]), ("texts", caption, texts)):
        exact = getattr(featurizer, method)(spec, inputs)
        near, alone = (
            getattr(Featurizer(featurizer.read, "int8"), method)(spec, each)
            for each in (inputs, inputs[:1])
        )
        assert 0 < np.linalg.norm(exact - near) < 0.05 * np.linalg.norm(exact)
        assert np.linalg.norm(alone[0] - near[0]) < 0.01 * np.linalg.norm(near[0])


def test_int8_copes_with_a_channel_that_dwarfs_the_others():
    torch.manual_seed(0)
    layers, inputs = torch.nn.Sequential(torch.nn.Linear(64, 64)), torch.randn(50, 64)
    layers[0].weight.data[:, 0] *= 100
    inputs[:, 0] = 0
    exact = layers(inputs)
    assert (quantised(layers)(inputs) - exact).norm() < 0.15 * exact.norm()


def test_int8_shares_the_other_encoders_vectors_with_fp32(tiny_settings, tmp_path):
    for precision in ("fp32", "int8"):
        Featurizer(None, precision, tmp_path).texts(tiny_settings.features.text, ["a post"])
    assert len(list(tmp_path.glob("*/*.arrow"))) == 1


def test_a_converted_copy_does_not_hide_that_its_encoder_has_changed(tiny_settings, tmp_path):
    shutil.copytree(locate(tiny_settings.features.text.encoder)[0], tmp_path / "bert")
    spec = tiny_settings.features.text
    Featurizer(None, "fp32").texts(spec, ["a post"])
    copy = spec.model_copy(update={"encoder": pin(str(tmp_path / "bert"))})
    (tmp_path / "bert/config.json").write_text("{}")
    with pytest.raises(MmicError, match="has changed"):
        Featurizer(None, "fp32").texts(copy, ["a post"])
