import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import log_loss
from sklearn.preprocessing import KernelCenterer

from mmic.dataset.demo.drawing import screenshot
from mmic.features.featurizer import Featurizer
from mmic.media.messages import messages
from mmic.models import nystrom
from mmic.models.base import posts_for
from mmic.models.kernel import solve_ridge
from mmic.models.parts import Parts, widened
from mmic.settings import MessageEncoding, MultilingualEncoding
from tests.making import batches, claims, encoded, photograph, posts_of

HOAX = "Boiled onion water cures diabetes in three days"
# Words that lean to neither label, and to each.
ZULU = [
    """abantu ukuthi kakhulu ngoba futhi izingane esikoleni namhlanje kusasa ekuseni ebusuku amanzi
    ukudla umuzi emakhaya ngesikhathi abesifazane umphakathi edolobheni izinkomo ngemuva ukuze
    kumele noma lapho ngaphambi izimoto umgwaqo ekhaya abazali""",
    "umnyango umbiko isibhedlela odokotela uhulumeni isitatimende",
    "ubuthi imfihlo isimangaliso ingozi ubuthakathi amakhambi",
]


@pytest.mark.parametrize(
    ("text", "shown", "message"),
    [
        (HOAX, "", HOAX),
        ("", HOAX.replace(" in", "\nin"), HOAX),
        ("Is this true?", HOAX, HOAX),
        (HOAX, HOAX.replace("onion water", "onionwater"), HOAX),
        ("My aunt poisoned her cat", HOAX, f"My aunt poisoned her cat {HOAX}"),
    ],
)
def test_a_message_is_the_same_typed_or_shown(text, shown, message):
    assert messages(pd.DataFrame({"text": [text], "image_text": [shown]})) == [message]


def test_held_out_scores_are_those_of_fits_without_the_group():
    random = np.random.default_rng(0)
    x, targets = random.normal(size=(30, 5)), random.normal(size=(30, 2)).astype("f4")
    kernel, weights, groups = x @ x.T, random.uniform(0.2, 1, 30), random.integers(12, size=30)
    _, held_out = solve_ridge(kernel, targets, 0.5 / weights, groups)
    for group in set(groups):
        rest = groups != group
        refit = KernelRidge(alpha=0.5).fit(x[rest], targets[rest], weights[rest])
        np.testing.assert_allclose(held_out[~rest], refit.predict(x[~rest]), atol=1e-3)


def test_misleading_non_local_posts_get_no_weight_and_helpful_ones_do(job, demo):
    local = posts_for("local", demo[0])
    for label, useful in ((1 - local["label"], False), (local["label"], True)):
        abroad = local.assign(local=False, label=label, group=local["group"] + " abroad")
        model, _ = job(model="mmic+", posts=pd.concat([local, abroad], ignore_index=True)).fit(
            demo[1]
        )
        assert (model.heads["english"].choice.non_local_weight > 0) == useful


def test_letters_carry_a_language_that_no_encoder_knows(job, demo):
    posts = job().posts
    words = np.where(posts["label"] == 1, "ṱhoho ḓaka", "šoma ṅwana")
    models = {"plus": {"parts": ["letters"]}}
    model, _ = job(model="mmic+", posts=posts.assign(text=words), models=models).fit(demo[1])
    fake, real = model.probabilities(posts[:2].assign(text=["Ṱhoho!", "šoma"]), demo[1])[:, 1]
    assert fake > 0.5 > real


def test_the_pixels_of_a_read_screenshot_decide_nothing(job, demo, detector):
    """The model is made to use pictures, as a photograph shows."""
    models = {"plus": {"parts": ["picture"]}}
    shots = [{"images": [encoded(screenshot(HOAX, seed))]} for seed in (0, 5)]
    rows = [*shots, {"text": HOAX}, {"text": HOAX, "images": [encoded(photograph(0))]}]
    decoded = detector().decode(posts_of(rows))
    model, _ = job(model="mmic+", models=models).fit(demo[1])
    light, dark, typed, photo = model.probabilities(decoded.inputs, decoded.featurizer)[:, 1]
    assert light == dark == typed != pytest.approx(photo, abs=1e-4)


def test_posts_beyond_the_exact_fit_are_learnt_too(job, demo, monkeypatch):
    monkeypatch.setattr(nystrom, "LANDMARKS", 200)
    monkeypatch.setattr(nystrom, "BLOCK", 300)
    posts, test = batches(claims(1500, 0)).assign(split="train"), batches(claims(500, 1))

    def loss(count):
        training = job(model="mmic+", posts=posts[:count], models={"plus": {"max_posts": 100}})
        family, model = training.family, training.fit(demo[1])[0]
        restored = family.restore(*model.state())
        return log_loss(test["label"].astype(int), restored.probabilities(test, demo[1]))

    assert loss(1500) < loss(100) - 0.02


def test_the_approximation_is_exact_when_every_post_is_a_landmark(job, demo):
    posts, parts = batches(claims(80, 0)), Parts(job().encoders.plus)
    targets = np.eye(2, dtype="f4")[posts["label"].to_numpy(int)] - 0.5
    learnt = nystrom.fit(parts, ["text 0"], posts, targets, [0.3], demo[1])
    known = widened(parts.learn(["text 0"], posts, demo[1]))
    kernel = KernelCenterer().fit_transform(parts.closeness(known, posts, demo[1]))
    exact = KernelRidge(0.3, kernel="precomputed").fit(kernel, targets).predict(kernel)
    found = nystrom.scores(parts, widened(learnt), posts, demo[1])
    np.testing.assert_allclose(found, exact, atol=0.02)


def test_an_english_post_loads_no_multilingual_encoder_and_another_no_english_one(job, demo):
    training = job(
        model="mmic+", posts=batches(claims(100, 0)), models={"plus": {"parts": ["text"]}}
    )
    model = training.fit(demo[1])[0]
    for text, kind in [(HOAX, MessageEncoding), (ZULU[0], MultilingualEncoding)]:
        featurizer = Featurizer(None, "fp32")
        model.probabilities(batches([{"text": text}]), featurizer)
        assert set(map(type, featurizer._stores)) == {kind}


def test_a_language_goes_to_review_until_it_has_shown_skill(detector):
    def in_zulu(count, seed):
        random, words = np.random.default_rng(seed), [each.split() for each in ZULU]
        draws = ([*random.choice(words[0], 7), *random.choice(words[1 + n % 2], 3)] for n in count)
        return [{"text": " ".join(own), "label": n % 2} for n, own in enumerate(draws)]

    def reasons(zulu_rulings):
        champion = detector(batches(claims(300, 100), in_zulu(range(zulu_rulings), 0)))
        answers = champion.score(posts_of(in_zulu(range(20), 1)))
        assert set(answers["detected_language"]) == {"zul"}
        return answers["reason"]

    assert reasons(40).str.contains(r"isiZulu, which needs at least 7\d more rulings").all()
    assert not reasons(300).str.contains("isiZulu").any()
