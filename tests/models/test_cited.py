"""Each cited model's own mechanism, at work."""

import numpy as np
import pytest
import torch

from mmic.inference.pipeline import triage
from mmic.models import cb_fake, eann, fnd_clip, mvae
from mmic.models.cited import batch
from mmic.models.registry import family
from tests.making import batches, claims, encoded, photograph, posts_of

CITED = ["eann", "mvae", "spotfake+", "cnn", "cb-fake", "fnd-clip"]


def fitted(job, featurizer):
    model = job.fit(featurizer)[0]
    return model, batch(model.reader(job.posts, featurizer), slice(None))


def test_eanns_features_tell_the_event_less_well_than_without_its_adversary(
    job, demo, tiny_settings, monkeypatch
):
    rows = [row | {"about": str(topic)} for topic in (0, 1) for row in claims(150, topic, topic)]
    posts = batches(rows).assign(event=[row["about"] for row in rows], split="train")
    words = tiny_settings.features.text.model_copy(update={"encoder": job().encoders.subject})
    training = job(
        model="eann",
        posts=posts,
        encoders=job().encoders.model_copy(update={"text": words}),
        models={"cited": {"epochs": 30}},
    )

    def event_accuracy(strength):
        monkeypatch.setattr(eann.Network, "adversary_strength", strength)
        model, inputs = fitted(training, demo[1])
        network = model.network.cpu()
        guesses = network.discriminator(network.features(**inputs)).argmax(1)
        return (guesses.numpy() == posts["event"].astype(int)).mean()

    usual = eann.Network.adversary_strength
    assert event_accuracy(usual) < event_accuracy(0) - 0.1


def test_without_groups_eanns_events_are_clusters_of_the_texts():
    posts = posts_of([{}] * 6).assign(event=["flood", "flood", "", "", "", ""])
    tokens = np.array([[0], [1], [0], [0], [1], [1]])
    events = family("eann").supervision(posts, {"tokens": tokens}, np.eye(2))["event"]
    assert list(events) == [0, 0, 1, 1, 2, 2]


def test_mvae_learns_to_reconstruct(job, demo):
    model, inputs = fitted(job(model="mvae", posts=job().part("train"), models={}), demo[1])
    untrained = mvae.Network(model.sizes).eval()
    untrained.words = model.network.cpu().words
    before, after = (
        network.reconstruction_loss(network.encode(**inputs)[0], **inputs)
        for network in (untrained, model.network)
    )
    assert after < 0.95 * before


def test_routing_couples_a_capsule_to_the_output_on_which_the_votes_agree():
    # Four lower capsules agree on output 0, and cancel each other on output 1.
    votes = torch.zeros(1, 4, 2, 2)
    votes[0, :, 0, 0] = 1
    votes[0, :, 1, 0] = torch.tensor([1.0, -1.0, 1.0, -1.0])
    capsules, couplings = cb_fake.route(votes)
    assert (couplings[0, :, 0] > 0.8).all()
    assert capsules[0].norm(dim=1).tolist() == pytest.approx([0.92, 0], abs=0.01)


def test_fnd_clip_ignores_the_fused_feature_of_a_mismatched_pair():
    torch.manual_seed(0)
    names = ["text", "picture", "caption", "photo"]
    network = fnd_clip.Network(dict.fromkeys(names, 8) | {"classes": 2}).eval()
    inputs = {name: torch.randn(4, 8) for name in names}

    def compute_fused_gradient(similarity):
        network.zero_grad()
        network(**inputs, similarity=torch.full((4, 1), similarity)).sum().backward()
        return sum(parameter.grad.norm() for parameter in network.fused.parameters())

    assert compute_fused_gradient(-10.0) < 0.01 * compute_fused_gradient(10.0)
    vectors = {"caption": np.array([[2.0, 0], [2, 0]]), "photo": np.array([[3.0, 0], [0, 3]])}
    assert family("fnd-clip").derived(vectors)["similarity"].tolist() == [[1], [0]]


@pytest.mark.parametrize("name", CITED)
@pytest.mark.parametrize("pictured", [True, False])
def test_it_is_calibrated_served_and_explained(name, pictured, detector, demo):
    champion = detector(demo[0] if pictured else batches(claims(60, 0)), model=name)
    rows = [{"text": "A secret garlic cure", "images": [encoded(photograph(0))]}, {"text": "Rain"}]
    queue, _ = triage(champion, posts_of(rows), explain=1)
    assert queue["probability"].between(0, 1, inclusive="neither").all()
    assert queue["probability"][0] != queue["probability"][1]
    assert queue["picture_effect"][1] == 0
    assert (queue["text_effect"] != 0).all()
