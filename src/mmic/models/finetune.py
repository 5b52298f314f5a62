"""Training all of a network's weights, in one process for each GPU."""

import gc
import os
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from accelerate import PartialState
from accelerate.utils.other import get_free_port
from joblib import cpu_count
from safetensors.numpy import load_file, save_file

from mmic.errors import MmicError
from mmic.features.featurizer import Featurizer
from mmic.features.hardware import TOO_LARGE, best_device, is_out_of_memory
from mmic.features.pixels import DecodedPictures
from mmic.files import delete, read_json, write_json
from mmic.models import frozen
from mmic.models.base import Curve, Job, Tensors
from mmic.models.frozen import Design, arrays, load_arrays
from mmic.models.loop import Examples, train
from mmic.models.network import Inputs, Network, TunedModel, from_files, restore
from mmic.settings import Precision
from mmic.sources.posts import picture_keys

LOADER_WORKERS = 4  # beside a GPU; on a processor they would only compete with training
VALIDATION_COST = 1 / 3  # of a training step: there is no backward pass


def fit(job: Job, featurizer: Featurizer) -> tuple[TunedModel, Curve]:
    if job.work is None:
        with TemporaryDirectory() as scratch:
            return fit(replace(job, work=Path(scratch)), featurizer)
    design, folder = Design.of(job), job.work / job.key()
    if not (folder / "curve.json").exists():  # else it finished before an interruption
        pictures = DecodedPictures(job.work, job.encoders.image, picture_keys(job.posts))
        if design.image:
            pictures.decode(featurizer.read)
        # A random head would hardly learn at an encoder's learning rate.
        head = arrays(frozen.fit(job, featurizer)[0].classifier)
        _within_memory(job, lambda job: _launch(job, head, featurizer.precision, pictures, folder))
    model = restore(design.model_dump(), load_file(folder / "best.safetensors"))
    return model, read_json(folder / "curve.json")


def _within_memory[Result](job: Job, run: Callable[[Job], Result]) -> Result:
    """While the GPU runs out of memory, halve the batch and take twice as many to a step."""
    while True:
        recipe = job.settings.fine_tuning
        try:
            return run(job)
        except (RuntimeError, torch.multiprocessing.ProcessRaisedException) as error:
            if not is_out_of_memory(error):
                raise
        if recipe.batch_size == 1:
            raise MmicError(TOO_LARGE)
        gc.collect()  # the failed network is held in a cycle
        size = recipe.batch_size // 2
        print(f"The GPU ran out of memory, so batches now have {size} posts.", flush=True)
        smaller = {"batch_size": size, "accumulate": recipe.accumulate * recipe.batch_size // size}
        job = replace(job, models=job.models | {"fine_tuning": recipe.model_copy(update=smaller)})


def _launch(
    job: Job, head: Tensors, precision: Precision, pictures: DecodedPictures, folder: Path
) -> None:
    arguments = (job, head, precision, pictures, folder)
    if processes(job) == 1:
        _train(*arguments)
    else:
        torch.multiprocessing.spawn(_join_and_train, (get_free_port(), arguments), processes(job))


def processes(job: Job) -> int:
    wanted = job.settings.fine_tuning.processes
    gpus = torch.cuda.device_count() if best_device().type == "cuda" else 1
    return gpus if wanted == "auto" else wanted


def loader_workers() -> int:
    return LOADER_WORKERS if best_device().type == "cuda" and sys.platform == "linux" else 0


def _join_and_train(
    rank: int, port: int, arguments: tuple[Job, Tensors, Precision, DecodedPictures, Path]
) -> None:
    count = processes(arguments[0])
    place = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": count, "LOCAL_WORLD_SIZE": count}
    place |= {"MASTER_PORT": port, "OMP_NUM_THREADS": max(cpu_count() // count, 1)}
    os.environ.update({name: str(value) for name, value in place.items()}, MASTER_ADDR="127.0.0.1")
    os.environ["ACCELERATE_USE_CPU"] = str(best_device().type != "cuda")
    torch.set_num_threads(place["OMP_NUM_THREADS"])
    _train(*arguments)
    PartialState().destroy_process_group()


def _train(
    job: Job, head: Tensors, precision: Precision, pictures: DecodedPictures, folder: Path
) -> None:
    torch.manual_seed(job.seed)
    network = Network(Design.of(job), precision)
    load_arrays(network.classifier, head)
    workers = loader_workers()
    training, validation = (
        Examples(Inputs(network, posts, pictures), torch.from_numpy(job.labels(posts)), workers)
        for posts in (job.part("train"), job.validation)
    )
    recipe = job.settings.fine_tuning.recipe(job.model)
    checkpoints = folder / f"on-{processes(job)}-processes-{recipe.batch_size}-a-batch"
    curve = train(network, training, validation, recipe, job.seed, checkpoints, is_fitted=True)
    if PartialState().is_main_process:
        save_file(arrays(network), folder / "best.safetensors")
        write_json(folder / "curve.json", curve)
        for each in folder.glob("on-*"):
            delete(each)


def forecast(jobs: Sequence[Job], featurizer: Featurizer) -> str:
    """How long some jobs will take here, from a few timed steps of each kind of network."""
    kinds = {job.model: job for job in jobs}
    pace = {
        model: _within_memory(job, lambda job: _seconds_a_post(job, featurizer))
        for model, job in kinds.items()
    }
    seconds = sum(
        pace[job.model]
        * (len(job.part("train")) + VALIDATION_COST * len(job.validation))
        * job.settings.fine_tuning.epochs
        / (processes(job) if best_device().type == "cuda" else 1)
        for job in jobs
    )
    minutes = max(round(seconds / 60), 1)
    duration = f"{minutes} min" if minutes < 120 else f"{minutes / 60:,.0f} hours"
    return (
        f"Fine-tuning {len(jobs)} model(s) will take about {duration} on this "
        f"{best_device().type.upper()}, or less if they stop early."
        " You can interrupt it and carry on later."
    )


def _seconds_a_post(job: Job, featurizer: Featurizer) -> float:
    device, train = best_device(), job.part("train")
    posts = train.sample(min(job.settings.fine_tuning.batch_size, len(train)), random_state=0)
    network = Network(Design.of(job), featurizer.precision).to(device).train()
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    inputs = from_files(network, posts, featurizer)(list(range(len(posts))))
    for _ in range(2):  # the first step warms up
        start = time.perf_counter()
        loss = network(**{name: tensor.to(device) for name, tensor in inputs.items()}).sum()
        loss.backward()
        optimizer.step()
        loss.item()  # waits for a GPU to finish
    return (time.perf_counter() - start) / len(posts)
