import base64
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import mmic
from mmic.cli.export import export
from mmic.errors import MmicError
from mmic.features.hub import pin
from mmic.inference.detector import Detector
from mmic.settings import Layout
from mmic.sources.objects import read_request
from mmic.sources.reading import read_unlabelled
from tests.making import encoded, photograph, write_complaints


@pytest.fixture(scope="module")
def model(model_folder):
    return mmic.load(model_folder(model="mmic"))


def test_a_picture_may_be_a_path_bytes_an_image_or_base64(model, tmp_path):
    picture, text = photograph(0), "A flooded street"
    picture.save(path := tmp_path / "a.png")
    forms = [path, str(path), [path.read_bytes()], picture]
    answers = model.predict([{"text": text, "images": form} for form in forms] + [text])
    request = pd.DataFrame({"text": [text], "images": base64.b64encode(encoded(picture)).decode()})
    served = model.score(read_request(request))["probability"][0]
    assert list(answers["probability"][:4]) == pytest.approx([served] * 4, abs=1e-5)
    assert answers["probability"][4] != pytest.approx(served, abs=1e-5)


def test_a_bad_post_gets_its_own_reason_and_a_table_keeps_its_index(model):
    texts = ["half an emoji \ud83d", None, "words", "words", 7]
    pictures = [None, None, "absent.png", 3.5, None]
    posts = pd.DataFrame({"text": texts, "image": pictures}, list("abcde"), dtype=object)
    answers = model.predict(posts)
    assert list(answers["probability"].dropna().index) == list("acde")
    for row, reason in {"b": "no text", "c": "not found", "d": "not a path"}.items():
        assert reason in answers["reason"][row]
    assert model.predict([]).empty


def test_an_unknown_complaint_type_does_not_fail_the_file(model, tmp_path):
    export = write_complaints(tmp_path / "new.csv", {}, {"complaint_type": "Scam"})
    answers = model.score(read_unlabelled(export, [("real411", Layout())]))
    assert ["type is not known" in reason for reason in answers["reason"]] == [False, True]


@pytest.mark.parametrize("posts", ["one text", [{"message": "words"}]])
def test_posts_in_another_shape_are_refused_in_plain_words(model, posts):
    with pytest.raises(MmicError, match="text"):
        model.predict(posts)


def test_an_exported_model_runs_without_its_encoders_originals(model_folder, tiny_params, tmp_path):
    folder, carried = model_folder(model="bert"), tmp_path / "carried"
    expected = Detector(folder).predict(["The clinic opens"])["probability"][0]
    original = tiny_params["features"]["text"]["encoder"]
    own = pin(str(shutil.copytree(original.rpartition("@")[0], tmp_path / "encoder")))
    about = folder / "model.json"
    about.write_text(about.read_text().replace(original, own))
    export(str(folder), carried)
    shutil.rmtree(tmp_path / "encoder")
    answer = mmic.load(carried).predict(["The clinic opens"])
    assert answer["probability"][0] == pytest.approx(expected)


def test_importing_mmic_imports_nothing_slow():
    check = "import sys, mmic; print({'numpy', 'pydantic', 'typer'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


def test_importing_sets_no_variable_or_limit():
    check = """if True:
        import csv, os, PIL.Image, sklearn.base, pillow_heif
        def state(): return dict(os.environ), csv.field_size_limit(), PIL.Image.MAX_IMAGE_PIXELS
        before = state()
        import mmic.services.add, mmic.cli.predict
        assert state() == before
    """
    subprocess.run(
        [sys.executable, "-c", check], check=True, env={"PYTHONPATH": ":".join(sys.path)}
    )
