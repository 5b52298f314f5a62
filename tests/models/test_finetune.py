import pickle
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from mmic.experiments.training import forecast, train_and_save
from mmic.features.featurizer import Featurizer
from mmic.models import finetune
from mmic.models.frozen import Design, arrays
from mmic.models.network import Network
from mmic.models.neural import FineTuning, LearningRates
from mmic.models.saving import load_model
from mmic.sources.posts import picture_keys

# Saves a checkpoint after every step, and is killed part-way through the second epoch.
KILLED = """
import os, pickle, signal, sys
from mmic.features.featurizer import Featurizer
from mmic.models import loop

def save_then_die(accelerator, state, folder, save=loop._save):
    save(accelerator, state, folder)
    if state.curve and state.batches_done:
        os.kill(os.getpid(), signal.SIGKILL)
    return 0

loop._save, loop.CHECKPOINT_EVERY_SECONDS = save_then_die, 0
job, pictures = pickle.load(sys.stdin.buffer)
job.fit(Featurizer(pictures.__getitem__, "fp32"))
"""


@pytest.fixture
def tuning(job, tmp_path):
    def make(model="mmic", **changes):
        recipe = FineTuning(epochs=2, learning_rates=LearningRates(mmic=1e-3), **changes)
        models = job().models | {"fine_tuning": recipe}
        posts = job().posts[::3]
        return job(model=model, posts=posts, models=models, fine_tune=True, work=tmp_path)

    return make


@pytest.mark.parametrize("name", ["bert", "resnet", "mmic"])
def test_every_weight_is_trained_and_the_model_can_be_saved(name, tuning, demo, tiny_settings):
    job, (posts, featurizer) = tuning(name), demo
    job = replace(job, posts=job.part("train"))  # so that the last epoch is kept
    model, _ = job.fit(featurizer)
    before, after = Network(Design.of(job), "fp32"), arrays(model.network)
    weights = [(n, p) for n, p in before.named_parameters() if n.endswith("weight")]
    assert [n for n, p in weights if np.array_equal(p.detach(), after[n])] == []
    train_and_save(job.work / "model", job, posts, featurizer, tiny_settings)
    restored = load_model(job.work / "model").probabilities(posts, featurizer)
    np.testing.assert_allclose(restored[:3], model.probabilities(posts[:3], featurizer), atol=1e-5)


def test_each_picture_is_decoded_once_also_in_mixed_precision(tuning, demo):
    asked = []
    featurizer = Featurizer(lambda key: asked.append(key) or demo[1].read(key), "bf16")
    replace(tuning(), fine_tune=False).fit(featurizer)  # as the features stage would have
    asked.clear()
    _, curve = tuning().fit(featurizer)
    assert sorted(asked) == sorted(picture_keys(tuning().posts))
    assert np.isfinite(curve[-1]["train_loss"])


def test_after_a_kill_training_carries_on_to_the_same_weights(tuning, demo, capsys):
    job, featurizer = tuning(), demo[1]
    whole, curve = job.fit(featurizer)
    job.clean_up()
    pictures = {key: featurizer.read(key) for key in picture_keys(job.posts)}
    killed = subprocess.run([sys.executable, "-c", KILLED], input=pickle.dumps((job, pictures)))
    assert killed.returncode == -signal.SIGKILL
    resumed, resumed_curve = job.fit(featurizer)
    assert "Carrying on from the checkpoint epoch-0002-00000002" in capsys.readouterr().out
    assert resumed_curve == [pytest.approx(epoch, abs=1e-5) for epoch in curve]
    for name, weights in arrays(whole.network).items():
        np.testing.assert_allclose(arrays(resumed.network)[name], weights, atol=1e-4)


def test_two_processes_train_one_model_and_count_each_validation_post_once(tuning, demo):
    job, featurizer = tuning(processes=2), demo[1]
    model, curve = job.fit(featurizer)
    validation = job.validation
    probabilities = model.probabilities(validation, featurizer)
    loss = -np.log(probabilities[range(len(validation)), job.labels(validation)]).mean()
    assert any(epoch["validation_loss"] == pytest.approx(loss, abs=1e-5) for epoch in curve)
    assert curve != tuning().fit(featurizer)[1]


def test_a_finished_model_outlives_an_interruption_until_cleaned_up(tuning, demo, monkeypatch):
    job = tuning("bert")
    curve = job.fit(demo[1])[1]
    monkeypatch.delattr(finetune, "train")
    assert job.fit(demo[1])[1] == curve
    job.clean_up()
    assert list(job.work.iterdir()) == []


def test_only_a_long_run_is_announced(tuning, job, demo):
    assert forecast([job()], demo[1]) == []
    assert "Fine-tuning 2 model(s) will take about" in forecast([tuning()] * 2, demo[1])[0]


def test_out_of_memory_it_halves_the_batch_and_keeps_the_step(tuning, demo, monkeypatch):
    recipes, train = [], finetune.train

    def cramped(network, training, validation, recipe, *rest, **options):
        recipes.append((recipe.batch_size, recipe.accumulate))
        if recipe.batch_size > 4:
            raise torch.OutOfMemoryError
        return train(network, training, validation, recipe, *rest, **options)

    monkeypatch.setattr(finetune, "train", cramped)
    assert len(tuning("bert", batch_size=16).fit(demo[1])[1]) == 3
    assert recipes == [(16, 2), (8, 4), (4, 8)]


def test_it_starts_as_the_frozen_model_and_never_ends_worse(tuning, demo):
    job, featurizer = tuning(), demo[1]
    ruinous = FineTuning(epochs=1, learning_rates=LearningRates(mmic=1))
    job = replace(job, models=job.models | {"fine_tuning": ruinous})
    tuned, frozen = (replace(job, fine_tune=flag).fit(featurizer)[0] for flag in (True, False))
    np.testing.assert_allclose(
        *(model.probabilities(job.posts, featurizer) for model in (tuned, frozen)), atol=1e-3
    )
