import pytest
import torch

from mmic.errors import MmicError
from mmic.features import hardware

best_device = hardware.best_device.__wrapped__


@pytest.fixture
def unusable_gpu(monkeypatch):
    """A device that is listed, but on which nothing can be computed."""
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("meta"))


def test_the_processor_is_used_when_the_gpu_is_unusable(unusable_gpu, capsys):
    assert best_device().type == "cpu" and "GPU cannot be used" in capsys.readouterr().err


def test_a_chosen_device_is_used_or_refused(unusable_gpu, monkeypatch, capsys):
    monkeypatch.setenv("MMIC_DEVICE", "cpu")
    assert best_device().type == "cpu" and not capsys.readouterr().err
    monkeypatch.setenv("MMIC_DEVICE", "cuda" if torch.backends.mps.is_available() else "mps")
    with pytest.raises(MmicError, match="cannot be used"):
        best_device()


def test_a_batch_that_does_not_fit_is_halved_until_it_does():
    def run(batch, room=3):
        if len(batch) > room:
            raise torch.OutOfMemoryError
        return torch.tensor(batch)

    assert hardware.in_halves(run, list(range(13))).tolist() == list(range(13))
    with pytest.raises(MmicError, match="even one post"):
        hardware.in_halves(lambda batch: run(batch, room=0), [1, 2])
