import pyarrow as pa
import pytest

from mmic.features import shards
from mmic.features import store as module
from mmic.features.store import Store, cached_rows
from mmic.files import digest_file, digest_folder
from mmic.storage.withdrawals import apply_withdrawals


def fetch(store, *keys):
    """Each key's length, and the keys for which it had to be computed."""
    computed = []

    def lengths(missing):
        for key in missing:
            if key == "interrupt":
                raise KeyboardInterrupt
            computed.append(key)
            yield pa.table({"key": [key], "length": [len(key)]})

    table, rows = store.locate(keys, lengths)
    return table["length"].take(rows).to_pylist(), computed


def test_only_new_keys_are_computed(tmp_path):
    assert fetch(Store(tmp_path, "s", {}), "a", "bb", "a") == ([1, 2, 1], ["a", "bb"])
    assert fetch(Store(tmp_path, "s", {}), "ccc", "a") == ([3, 1], ["ccc"])


def test_another_recipe_shares_nothing(tmp_path):
    fetch(Store(tmp_path, "s", {"precision": "fp32"}), "a")
    assert fetch(Store(tmp_path, "s", {"precision": "bf16"}), "a") == ([1], ["a"])


def test_what_an_earlier_recipe_read_from_pictures_is_deleted(tmp_path):
    for name, version, key in [("ocr", 1, "withdrawn"), ("looks", 1, "kept"), ("ocr", 2, "kept")]:
        cached_rows(Store(tmp_path, name, {"version": version}), [key], lambda _: {"text": ""}, "")
    contents = [shard.read_bytes() for shard in tmp_path.glob("*/*.arrow")]
    assert len(contents) == 2
    assert all(b"kept" in content for content in contents)


def test_an_interrupted_run_keeps_what_it_had_done(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fetch(Store(tmp_path, "s", {}), "a", "bb", "interrupt")
    assert fetch(Store(tmp_path, "s", {}), "a", "bb") == ([1, 2], [])


@pytest.mark.parametrize("damage", ["emptied", "cut short", "a byte changed"])
def test_a_damaged_shard_is_computed_again_and_tidied_away(tmp_path, damage):
    fetch(store := Store(tmp_path, "s", {}), "a" * 77)
    (shard,) = tmp_path.glob("*/*.arrow")
    data = shard.read_bytes()
    damaged = {"cut short": data[:-50], "a byte changed": data.replace(b"M\0\0", b"N\0\0")}
    shard.unlink()
    shard.write_bytes(damaged.get(damage, b""))
    assert fetch(store, "a" * 77) == ([77], ["a" * 77])
    store.tidy(["a" * 77])
    assert not shard.exists()


def test_tidying_merges_shards_and_forgets_withdrawn_keys(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "SAVE_EVERY_SECONDS", 0)
    store, keys = Store(tmp_path, "s", {}), [f"key{n:02}" for n in range(20)]
    fetch(store, "withdrawn", *keys)
    store.tidy(keys)
    (shard,) = tmp_path.glob("*/*.arrow")
    assert b"withdrawn" not in shard.read_bytes()
    assert fetch(store, *keys) == ([5] * 20, [])


def test_a_result_is_borrowed_rather_than_computed_and_the_lender_is_untouched(tmp_path):
    fetch(Store(tmp_path / "other", "s", {}), "a", "bb")
    before = digest_folder(tmp_path / "other")
    for root in (tmp_path / "own", None):
        store = Store(root, "s", {}, [tmp_path / "other", tmp_path / "absent"])
        assert fetch(store, "bb", "ccc") == ([2, 3], ["ccc"])
    assert Store(tmp_path / "own", "s", {}).lacking(["a", "bb", "ccc"]) == ["a"]
    assert digest_folder(tmp_path / "other") == before


def read_shard_bytes(root):
    return b"".join(path.read_bytes() for path in root.glob("*/*.arrow"))


@pytest.fixture
def stage_store(tmp_path):
    """A stage's store with one shard, whose key `old-text` is no longer requested."""
    store = Store(tmp_path, "s", {})
    fetch(store, "old-text", "a", "b")
    with apply_withdrawals(tmp_path, "first"):
        store.tidy(["old-text", "a", "b"])
    return store


def test_stage_defers_deletion_until_a_withdrawal(tmp_path, stage_store):
    original_digest = digest_folder(tmp_path)
    with apply_withdrawals(tmp_path, "first"):
        stage_store.tidy(["a", "b"])
    assert digest_folder(tmp_path) == original_digest

    with pytest.raises(KeyboardInterrupt), apply_withdrawals(tmp_path, "second"):
        raise KeyboardInterrupt
    with apply_withdrawals(tmp_path, "second"):
        stage_store.tidy(["a", "b"])
    assert b"old-text" not in read_shard_bytes(tmp_path)
    assert fetch(stage_store, "a", "b") == ([1, 1], [])


def test_stage_rewrites_a_shard_that_is_mostly_unused(tmp_path, stage_store):
    stage_store.tidy(["a"])
    assert stage_store.lacking(["old-text", "a", "b"]) == ["old-text", "b"]


def test_forget_is_never_deferred(tmp_path, stage_store):
    stage_store.forget({"old-text"})
    assert b"old-text" not in read_shard_bytes(tmp_path)
    assert fetch(stage_store, "a", "b") == ([1, 1], [])


def test_lookup_checksums_only_the_shards_that_hold_a_requested_key(tmp_path, monkeypatch):
    for key in ("a", "bb", "ccc"):
        fetch(Store(tmp_path, "s", {}), key)
    shards._verify_shard.cache_clear()
    checksummed_paths = []

    def record_checksum(path):
        checksummed_paths.append(path)
        return digest_file(path)

    monkeypatch.setattr(shards, "digest_file", record_checksum)
    assert fetch(Store(None, "s", {}, [tmp_path]), "bb", "dddd") == ([2, 4], ["dddd"])
    assert len(checksummed_paths) == 1


def test_lookup_never_returns_a_row_of_a_damaged_shard(tmp_path):
    fetch(Store(tmp_path, "s", {}), "key")
    (shard,) = tmp_path.glob("*/*.arrow")
    content = shard.read_bytes()
    for offset in range(len(content)):
        damaged = bytearray(content)
        damaged[offset] ^= 0xFF
        shard.unlink()
        shard = shard.with_name(f"{offset}-{shard.name.partition('-')[2]}")
        shard.write_bytes(damaged)
        assert fetch(Store(None, "s", {}, [tmp_path]), "key") == ([3], ["key"])
