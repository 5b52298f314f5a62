"""Converted models are keyed by the files that they come from, and rebuilt when damaged."""

import os
import shutil
from pathlib import Path

import faster_whisper
import numpy as np
import pytest

from mmic.features import conversion_cache, hub, onnx, speech
from mmic.features.conversion_cache import get_entry_directory, is_entry_intact, write_entry
from mmic.features.featurizer import Featurizer
from mmic.files import digest


@pytest.fixture(autouse=True)
def isolate_caches(tmp_path, monkeypatch):
    monkeypatch.setattr(conversion_cache, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(hub, "_copies", {})
    yield
    clear_process_caches()


def clear_process_caches():
    for function in (hub._resolve_commit, hub._original, onnx._encoder, speech._load_whisper):
        function.cache_clear()


def move_branch(monkeypatch, commit):
    clear_process_caches()
    monkeypatch.setattr(hub.hub, "hf_hub_download", lambda *_, **__: f"{commit}/config.json")


def create_entry(directory):
    with write_entry(directory) as staging_path:
        staging_path.mkdir()
        (staging_path / "model.bin").write_bytes(b"weights")


def write_zeros(path):
    stat = path.stat()
    path.write_bytes(bytes(stat.st_size))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns + 1))


def replace_with_file(directory):
    shutil.rmtree(directory)
    directory.touch()


DAMAGES = {
    "missing file": lambda directory: (directory / "model.bin").unlink(),
    "truncated file": lambda directory: (directory / "model.bin").write_bytes(b"w"),
    "same size": lambda directory: write_zeros(directory / "model.bin"),
    "missing manifest": lambda directory: (directory / "manifest.json").unlink(),
    "invalid manifest": lambda directory: (directory / "manifest.json").write_text("[]"),
    "not a directory": replace_with_file,
}


def test_key_has_the_name_and_the_commit_of_a_branch(monkeypatch):
    move_branch(monkeypatch, "1" * 40)
    directory = get_entry_directory("onnx", "org/a@main", {})
    assert directory != get_entry_directory("onnx", "org/b@main", {})
    assert directory == get_entry_directory("onnx", "org/a@" + "1" * 40, {})
    move_branch(monkeypatch, "2" * 40)
    assert directory != get_entry_directory("onnx", "org/a@main", {})
    assert hub.locate("org/a@main") == ("org/a", "2" * 40)
    assert hub.pin("org/a@main") == "org/a@main"


def test_exported_branches_are_distinguished_without_the_hub(tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "hub", None)
    directories = set()
    for model in ("january", "february"):
        copy = tmp_path / model / "encoders" / digest("org/a@main")
        copy.mkdir(parents=True)
        (copy / "config.json").write_text(model)
        hub.prefer_copies_in(tmp_path / model)
        directories.add(get_entry_directory("onnx", "org/a@main", {}))
    assert len(directories) == 2


@pytest.mark.parametrize("damage", DAMAGES)
def test_damaged_entry_is_detected_and_replaced(tmp_path, damage):
    directory = tmp_path / "entry"
    create_entry(directory)
    DAMAGES[damage](directory)
    assert not is_entry_intact(directory)
    create_entry(directory)
    assert is_entry_intact(directory)


def test_warm_start_hashes_no_file(tmp_path, monkeypatch):
    create_entry(tmp_path / "entry")
    shutil.copytree(tmp_path / "entry", tmp_path / "copy")
    assert is_entry_intact(tmp_path / "copy")
    monkeypatch.setattr(conversion_cache, "digest_file", lambda path: "never equal")
    assert is_entry_intact(tmp_path / "entry")
    assert is_entry_intact(tmp_path / "copy")


def test_onnx_entry_without_tokenizer_is_rebuilt(tiny_settings, tmp_path):
    clear_process_caches()
    expected = Featurizer(None, "fp32").texts(tiny_settings.features.text, ["a post"])
    (tokenizer_path,) = tmp_path.glob("cache/onnx/*/tokenizer.json")
    tokenizer_path.unlink()
    clear_process_caches()
    actual = Featurizer(None, "fp32").texts(tiny_settings.features.text, ["a post"])
    np.testing.assert_allclose(actual, expected)
    assert tokenizer_path.exists()


def test_truncated_whisper_entry_is_rebuilt(monkeypatch):
    monkeypatch.setattr(speech, "_convert_whisper", lambda _, directory: create_entry(directory))
    monkeypatch.setattr(faster_whisper, "WhisperModel", lambda path, *_, **__: Path(path))
    encoder = "org/whisper@" + "1" * 40
    (speech._load_whisper(encoder) / "model.bin").write_bytes(b"")
    clear_process_caches()
    assert (speech._load_whisper(encoder) / "model.bin").read_bytes() == b"weights"
