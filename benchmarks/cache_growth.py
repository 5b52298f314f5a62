"""DVC's cache and remote against the live data, after a year of simulated nights.

The stores, DVC's hashing and cache, and the nightly pruning are real. Vectors, tables and models
are random bytes, so no encoder runs. The remote is the sum of all objects that a push would send.
"""

import argparse
import os
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from dvc.repo import Repo
from dvc_data.hashfile.build import build
from dvc_data.hashfile.transfer import transfer

from mmic.adapters.dvc_lock import list_cached_outputs, write_pending_outputs
from mmic.features.store import Store
from mmic.files import digest
from mmic.project import Project
from mmic.services.cache_pruning import prune_cache, record_outputs
from mmic.services.init import create_project
from mmic.storage.withdrawals import apply_withdrawals

POSTS_PER_NIGHT = 20
CORRECTIONS_PER_NIGHT = 3
# The bytes in a post's row of each store, by output.
STORE_ROW_BYTES = {
    "data/features": {"messages": 3072, "sentences": 3072, "photos": 1536},
    "data/index": {"sentences": 1536, "multilingual": 3072},
    "data/scanned": {"contents": 64, "looks": 128, "ocr": 256},
    "data/study-features": {"texts": 3072},
}
# The bytes for each post in the files that are rewritten every night.
TABLE_ROW_BYTES = {
    "data/ingested/posts.parquet": 200,
    "data/filtered/posts.parquet": 200,
    "data/prepared/posts.parquet": 200,
    "data/scanned/pictures.parquet": 50,
    "data/evaluated/runs.json": 5,
}
RAW_ROW_BYTES = 200
MODEL_BYTES = 50_000


@dataclass(frozen=True)
class Usage:
    live_bytes: int
    cache_bytes: int
    remote_bytes: int


class Simulation:
    """A project whose outputs change as a desk's do, and are added to DVC's cache."""

    def __init__(self, root: Path, *, seed: int) -> None:
        create_project(root)
        self.project = Project(root)
        self.repo = Repo(str(root))
        self.random = np.random.default_rng(seed)
        self.keys: list[str] = []
        self.withdrawal_count = 0
        self.pushed_sizes: dict[str, int] = {}
        self.outputs = {output.path: output for output in list_cached_outputs(root)}

    def change_posts(self) -> None:
        """Add a night's posts, and correct some of any age, which gives them new keys."""
        self.keys += [self._create_key() for _ in range(POSTS_PER_NIGHT)]
        for index in self.random.integers(len(self.keys), size=CORRECTIONS_PER_NIGHT):
            self.keys[index] = self._create_key()

    def withdraw_post(self) -> None:
        self.keys.pop(self.random.integers(len(self.keys)))
        self.withdrawal_count += 1

    def update_stores(self, output_path: str, row_bytes_by_name: dict[str, int]) -> None:
        root = self.project.root / output_path
        with apply_withdrawals(root, str(self.withdrawal_count)):
            for name, row_bytes in row_bytes_by_name.items():
                store = Store(root, name, {})
                store.locate(
                    self.keys, lambda keys, size=row_bytes: [self._create_rows(keys, size)]
                )
                store.tidy(self.keys)

    def write_file(self, path: str, size: int) -> None:
        self._write_bytes(path, self.random.bytes(size))

    def train_model(self, night: int) -> None:
        """Replace the model, and add a copy of it and a decision to the registry."""
        model = self.random.bytes(MODEL_BYTES)
        self._write_bytes("data/models/model.safetensors", model)
        self._write_bytes(f"data/registry/{night:032}/model/model.safetensors", model)
        for name in ("run.json", "model/model.json", "model/README.md"):
            self.write_file(f"data/registry/{night:032}/{name}", 3000)
        self.write_file("data/registry/history.json", 300 * night)

    def add_to_cache(self, path: str) -> str:
        """Hash and cache the directory `path` as `dvc repro` does, and return its object id."""
        cache = self.repo.cache.local
        staging, _, tree = build(cache, str(self.project.root / path), cache.fs, "md5")
        result = transfer(staging, cache, {tree.hash_info}, shallow=False)
        for item in result.transferred:
            self.pushed_sizes[item.value] = Path(cache.oid_to_path(item.value)).stat().st_size
        return tree.hash_info.value

    def finish_night(self, paths: list[str]) -> None:
        entries = {}
        for path in paths:
            entries[self.outputs[path]] = {"path": path, "md5": self.add_to_cache(path)}
        write_pending_outputs(self.project.root, entries)
        record_outputs(self.project)
        prune_cache(self.project)

    def measure_usage(self) -> Usage:
        return Usage(
            live_bytes=count_bytes(self.project.root / "data"),
            cache_bytes=count_bytes(self.project.root / ".dvc/cache"),
            remote_bytes=sum(self.pushed_sizes.values()),
        )

    def _create_key(self) -> str:
        return digest(self.random.bytes(16))

    def _create_rows(self, keys: list[str], row_bytes: int) -> pa.Table:
        return pa.table({"key": keys, "vector": [self.random.bytes(row_bytes) for _ in keys]})

    def _write_bytes(self, path: str, content: bytes) -> None:
        file = self.project.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)


def count_bytes(directory: Path) -> int:
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())


def simulate_night(simulation: Simulation, night: int, removal_interval: int) -> None:
    simulation.change_posts()
    if removal_interval and night % removal_interval == 0:
        simulation.withdraw_post()
    batch = f"data/raw/posts/{night:04}"
    simulation.write_file(f"{batch}/posts.parquet", POSTS_PER_NIGHT * RAW_ROW_BYTES)
    simulation.write_file(f"{batch}/batch.json", 200)
    simulation.add_to_cache("data/raw/posts")
    paths = {"data/models", "data/registry"}
    for path, row_bytes_by_name in STORE_ROW_BYTES.items():
        if path != "data/study-features" or night % 7 == 0:
            simulation.update_stores(path, row_bytes_by_name)
            paths.add(path)
    for path, row_bytes in TABLE_ROW_BYTES.items():
        simulation.write_file(path, len(simulation.keys) * row_bytes)
        paths.add(path.rpartition("/")[0])
    simulation.train_model(night)
    simulation.finish_night(sorted(paths))


def time_lookup(simulation: Simulation) -> float:
    """Return the seconds that a new process spends looking up a new text in data/features."""
    features = simulation.project.features
    for shard in features.glob("*/*.arrow"):
        os.utime(shard)  # invalidates this process's cached checksums
    start = time.perf_counter()
    for name in STORE_ROW_BYTES["data/features"]:
        Store(None, name, {}, [features]).lacking(["new"])
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument(
        "--removal-interval", type=int, default=30, help="nights between withdrawals; 0 for none"
    )
    arguments = parser.parse_args()
    with TemporaryDirectory() as directory:
        simulation = Simulation(Path(directory), seed=0)
        for night in range(1, arguments.nights + 1):
            simulate_night(simulation, night, arguments.removal_interval)
        usage = simulation.measure_usage()
        print(f"live data: {usage.live_bytes / 1e6:,.0f} MB")
        for name, size in [("cache", usage.cache_bytes), ("remote", usage.remote_bytes)]:
            print(f"{name}: {size / 1e6:,.0f} MB, {size / usage.live_bytes:.2f} times as much")
        print(f"looking up a new text: {time_lookup(simulation) * 1000:.0f} ms")
        simulation.repo.close()


if __name__ == "__main__":
    main()
