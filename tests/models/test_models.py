import numpy as np
import pytest
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from mmic.errors import MmicError
from mmic.experiments.training import train_and_save
from mmic.files import write_json
from mmic.media.text import clean_text
from mmic.models.base import id_hashes, posts_for
from mmic.models.loop import Examples, train
from mmic.models.neural import Recipe
from mmic.models.registry import FAMILIES, check_settings
from mmic.models.saving import load_model, read_trained_on
from mmic.settings import Settings


@pytest.mark.parametrize("name", FAMILIES)
def test_a_model_is_repeatable_and_saved_as_data_alone(name, job, demo, tiny_settings, tmp_path):
    posts, featurizer = demo
    training = job(model=name)
    first = training.fit(featurizer)[0]
    train_and_save(tmp_path / "model", training, posts, featurizer, tiny_settings)
    restored = load_model(tmp_path / "model").probabilities(posts, featurizer)
    np.testing.assert_array_equal(first.probabilities(posts, featurizer), restored)
    np.testing.assert_allclose(restored.sum(axis=1), 1)

    files = list((tmp_path / "model").iterdir())
    assert {file.suffix for file in files} == {".json", ".safetensors"}
    assert not any(word in file.read_bytes() for file in files for word in (b"clinic", b"DEMO0"))
    listed = read_trained_on(tmp_path / "model")
    assert set(listed) == set(id_hashes(training.part("train")))


@pytest.mark.parametrize("classes", [2, 6])
@pytest.mark.parametrize(("name", "reference"), [("nb", GaussianNB), ("lr", LogisticRegression)])
def test_the_baselines_are_scikit_learns(name, reference, classes, job, demo):
    posts, featurizer = demo
    training = job(model=name, classes=classes, posts=posts_for("non-local", posts))
    tfidf = TfidfVectorizer(analyzer=lambda text: clean_text(text).split())
    train = training.part("train")
    expected = reference().fit(tfidf.fit_transform(train["text"]).toarray(), training.labels(train))
    np.testing.assert_allclose(
        training.fit(featurizer)[0].probabilities(training.posts, featurizer),
        expected.predict_proba(tfidf.transform(training.posts["text"]).toarray()),
        atol=1e-3,
    )


def test_no_setting_trains_on_a_test_post(demo):
    for setting in ("non-local", "mixed", "local"):
        assert set(posts_for(setting, demo[0])["split"]) == {"train", "validation"}


def test_a_batch_without_pictures_scores_as_in_any_other_batch(job, demo):
    posts, featurizer = demo
    model, bare = job().fit(featurizer)[0], (posts["images"].map(len) == 0).to_numpy()
    together = model.probabilities(posts, featurizer)[bare]
    np.testing.assert_allclose(model.probabilities(posts[bare], featurizer), together, atol=1e-6)


def test_without_pictures_resnet_is_skipped_and_mmic_reads_text(job, demo):
    bare = job().posts[job().posts["images"].map(len) == 0]
    assert job(model="resnet", posts=bare).obstacle() == "no training post has a picture"
    assert job(posts=bare).fit(demo[1])[0].design.image is None


def test_training_needs_no_validation_posts(job, demo):
    assert len(job(posts=job().part("train")).fit(demo[1])[1]) == job().settings.frozen.epochs


def test_mixed_training_stops_on_local_posts(job):
    assert set(job().validation["local"]) == {True}


def test_the_best_validation_epoch_is_kept_and_training_stops_early():
    torch.manual_seed(0)
    x, network = torch.randn(64, 4), torch.nn.Linear(4, 2)
    labels = (x[:, 0] > 0).long()
    learn, opposite = (Examples(lambda n: {"input": x[n]}, y) for y in (labels, 1 - labels))
    curve = train(network, learn, opposite, Recipe(learning_rate=0.05, patience=2), seed=0)
    assert len(curve) == 3
    kept = (network(x).argmax(1) != labels).float().mean().item()
    assert kept == curve[0]["validation_accuracy"] > curve[-1]["validation_accuracy"]


def test_a_model_from_a_later_release_is_refused(tmp_path):
    write_json(tmp_path / "model.json", {"format": 99})
    with pytest.raises(MmicError, match="newer mmic"):
        load_model(tmp_path)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"train": {"models": ["mimc"]}}, 'no model "mimc"'),
        ({"models": {"plsu": {}}}, "models.plsu: no such setting"),
        ({"models": {"plus": {"max_posts": 1}}}, "models.plus.max_posts: .*100"),
    ],
)
def test_an_unknown_model_or_setting_is_refused(params, message):
    with pytest.raises(MmicError, match=message):
        check_settings(Settings(**params))
