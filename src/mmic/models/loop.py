"""The one training loop: AdamW, cross-entropy, and the epoch with the best validation accuracy."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import DataLoaderConfiguration
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader

from mmic.features.hardware import best_device
from mmic.files import delete
from mmic.models.base import Curve
from mmic.models.neural import Recipe
from mmic.parallel import progress

CHECKPOINT_EVERY_SECONDS = 300


@dataclass(frozen=True)
class Examples:
    """Posts as a network takes them. `inputs` turns positions into its keyword arguments."""

    inputs: Callable[[list[int]], dict[str, Tensor]]
    labels: Tensor
    workers: int = 0

    def batch(self, positions: list[int]) -> tuple[dict[str, Tensor], Tensor]:
        return self.inputs(positions), self.labels[positions]

    def loader(self, size: int, shuffle: bool) -> DataLoader[Any]:
        return DataLoader(
            range(len(self.labels)),  # type: ignore[arg-type]
            size,
            shuffle,
            collate_fn=self.batch,
            num_workers=self.workers,
            multiprocessing_context="fork" if self.workers else None,  # shares the mapped pictures
            generator=torch.Generator(),  # leaves the global one, which dropout uses, untouched
        )


@dataclass
class Progress:
    """Where training stands. It is saved with each checkpoint."""

    curve: Curve = field(default_factory=list)
    start: Curve = field(default_factory=list)  # epoch 0, if it counts
    batches_done: int = 0
    loss_sum: float = 0
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def state_dict(self) -> dict[str, Any]:
        return vars(self)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def end_epoch(self, scores: dict[str, float], network: nn.Module) -> None:
        epoch = len(self.curve) + 1
        self.curve.append(
            {"epoch": epoch, "train_loss": self.loss_sum / self.batches_done} | scores
        )
        self.batches_done, self.loss_sum = 0, 0
        # Without validation posts the last epoch is kept.
        if not scores or _merit(scores) >= max(map(_merit, self.start + self.curve)):
            self.keep(network)

    def keep(self, network: nn.Module) -> None:
        self.best_epoch = len(self.curve)
        self.best_weights = {n: t.to("cpu", copy=True) for n, t in network.state_dict().items()}

    def finished(self, recipe: Recipe) -> bool:
        epochs = len(self.curve)
        return epochs >= recipe.epochs or epochs - self.best_epoch >= recipe.patience


def _merit(scores: dict[str, float]) -> tuple[float, float]:
    """Accuracy on a few posts often ties; the loss then decides."""
    return scores["validation_accuracy"], -scores["validation_loss"]


def train(
    network: nn.Module,
    examples: Examples,
    validation: Examples,
    recipe: Recipe,
    seed: int,
    checkpoints: Path | None = None,
    is_fitted: bool = False,
) -> Curve:
    """Leave the best epoch's weights in `network`. Carries on from the last checkpoint, if any.

    A network that `is_fitted` already is epoch 0, and stays as it is unless a later one is better.
    """
    accelerator = Accelerator(
        cpu=best_device().type == "cpu",
        gradient_accumulation_steps=recipe.accumulate,
        dataloader_config=DataLoaderConfiguration(use_seedable_sampler=True, data_seed=seed),
        # A batch may have no picture, and so leave the image encoder unused.
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )
    parameters = [p for p in network.to(accelerator.device).parameters() if p.requires_grad]
    model, optimizer, batches, validation_batches = accelerator.prepare(
        network,
        torch.optim.AdamW(
            parameters, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
        ),
        examples.loader(recipe.batch_size, shuffle=True),
        validation.loader(4 * recipe.batch_size, shuffle=False),
    )
    state = Progress()
    accelerator.register_for_checkpointing(state)
    if checkpoints and (saved := sorted(checkpoints.glob("epoch-*"))):
        accelerator.load_state(str(saved[-1]))
        accelerator.print(f"Carrying on from the checkpoint {saved[-1].name}")

    elif is_fitted and len(validation.labels):
        state.start = [{"epoch": 0} | _validate(accelerator, model, validation_batches)]
        state.keep(network)
    last_save = time.monotonic()
    while not state.finished(recipe):
        model.train()
        batches.set_epoch(len(state.curve))
        remaining = batches
        if state.batches_done:
            remaining = accelerator.skip_first_batches(batches, state.batches_done)
        title = f"Epoch {len(state.curve) + 1}"
        for inputs, labels in progress(remaining, title, quiet=not accelerator.is_main_process):
            with accelerator.accumulate(model):
                output = model(**inputs)
                logits, own_loss = output if isinstance(output, tuple) else (output, 0)
                loss = cross_entropy(logits, labels) + own_loss
                accelerator.backward(loss)
                optimizer.step()
                optimizer.zero_grad()
            state.batches_done += 1
            state.loss_sum += loss.item()
            if checkpoints and accelerator.sync_gradients and state.batches_done < len(batches):
                if time.monotonic() - last_save > CHECKPOINT_EVERY_SECONDS:
                    accelerator.set_trigger()  # clocks differ, and all processes must save together
                if accelerator.check_trigger():
                    last_save = _save(accelerator, state, checkpoints)
        scores = _validate(accelerator, model, validation_batches) if len(validation.labels) else {}
        state.end_epoch(scores, network)
        if checkpoints:
            last_save = _save(accelerator, state, checkpoints)
    network.load_state_dict(state.best_weights)
    network.eval()
    return state.start + state.curve


def _validate(accelerator: Accelerator, model: nn.Module, batches: Any) -> dict[str, float]:
    model.eval()
    with torch.no_grad():
        results = [accelerator.gather_for_metrics((model(**x), labels)) for x, labels in batches]
    scores, labels = map(torch.cat, zip(*results, strict=True))
    return {
        "validation_loss": cross_entropy(scores, labels).item(),
        "validation_accuracy": (scores.argmax(1) == labels).float().mean().item(),
    }


def _save(accelerator: Accelerator, state: Progress, checkpoints: Path) -> float:
    """The last checkpoint goes only once the next is whole. Returns the time."""
    draft = checkpoints / "partial"
    accelerator.save_state(str(draft))
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        older = list(checkpoints.glob("epoch-*"))
        draft.rename(checkpoints / f"epoch-{len(state.curve) + 1:04}-{state.batches_done:08}")
        for folder in older:
            delete(folder)
    accelerator.wait_for_everyone()
    return time.monotonic()
