import shutil

import pytest

from mmic.experiments.gate import judge
from mmic.files import read_json, write_json
from mmic.inference.detector import Detector
from tests.making import batches, claims, flipped

FIRST = claims(300, 100)


@pytest.fixture(scope="module")
def champion(model_folder):
    return model_folder(batches(FIRST))


@pytest.fixture
def decide(champion, detector, demo):
    return lambda posts, **more: judge(detector(posts), champion, posts, demo[1], **more)


@pytest.mark.parametrize("seed", range(10))
def test_a_flipped_batch_is_held_and_a_clean_one_is_promoted(decide, seed):
    assert decide(batches(FIRST, claims(30, seed))).action == "promoted"
    held = decide(batches(FIRST, flipped(claims(30, seed))))
    assert (held.action, held.batches[0].batch) == ("held", 2)


def test_a_released_batch_is_no_longer_held(decide):
    decision = decide(batches(FIRST, flipped(claims(30, 0))), released=["2"])
    assert decision.action != "held" and decision.log_loss


def test_test_posts_have_no_say(decide):
    posts = batches(FIRST, claims(30, 0))
    spoilt = posts.assign(label=posts["label"].mask(posts["split"] == "test", 1 - posts["label"]))
    assert decide(spoilt) == decide(posts)


def test_a_worse_model_is_rejected(champion, detector, demo):
    worse = detector(batches(flipped(FIRST)))
    assert judge(worse, champion, batches(FIRST), demo[1]).action == "rejected"


def test_a_model_gains_nothing_by_having_learnt_the_posts(champion, detector, demo):
    """It knows each label by heart, but they are noise to a model that has not met them."""
    noise = [row | {"label": n // 2 % 2} for n, row in enumerate(FIRST)]
    losses = judge(detector(batches(noise)), champion, batches(noise), demo[1]).log_loss
    assert losses["challenger"] > 0.65


def test_a_batch_on_a_new_subject_is_not_held_for_disagreeing(decide):
    assert decide(batches(FIRST, flipped(claims(60, 0, topic=1)))).action != "held"


def test_with_too_few_posts_to_compare_the_champion_stays(model_folder, detector, demo):
    posts = batches(FIRST[:20])
    decision = judge(detector(posts), model_folder(posts), posts, demo[1])
    assert (decision.action, decision.uncompared) == ("held", "too few posts")


@pytest.mark.parametrize("file", ["model.json", "weights.safetensors", "review.safetensors"])
def test_a_champion_that_cannot_be_loaded_stays(champion, demo, tmp_path, file):
    damaged = shutil.copytree(champion, tmp_path / "champion")
    (damaged / file).write_text("damaged")
    decision = judge(Detector(champion), damaged, batches(FIRST), demo[1])
    assert (decision.action, decision.uncompared) == ("held", "error")


def test_a_champion_whose_encoder_is_out_of_reach_stays(champion, detector, demo, tmp_path):
    stranded = shutil.copytree(champion, tmp_path / "champion")
    about = read_json(stranded / "model.json")
    about["review"]["encoder"] = f"{tmp_path}@changed"
    write_json(stranded / "model.json", about)
    posts = batches(FIRST, claims(30, 0))
    decision = judge(detector(posts), stranded, posts, demo[1])
    assert decision.action == "held" and "could not be run" in decision.reason


def test_a_real_model_replaces_a_demo_one_and_never_the_reverse(model_folder, demo):
    posts, real = batches(FIRST), model_folder(batches(flipped(FIRST)))
    made_up = model_folder(posts, demo=True)
    assert judge(Detector(real), made_up, posts, demo[1]).action == "promoted"
    assert judge(Detector(made_up), real, posts, demo[1]).action == "rejected"
