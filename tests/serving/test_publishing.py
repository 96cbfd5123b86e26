"""Publishing to a mounted bucket, and TF Serving's settings for a model."""

import re
import shutil
from pathlib import Path

import pytest

import sana
from sana.core.run_folder import RunFolder
from sana.serving import publishing
from sana.serving.model_info import read_info
from sana.serving.server_config import write_server_config
from support import TEXTS


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    """A run on what is listed as Cloud Storage FUSE, where no folder can be renamed."""
    (folder := tmp_path / "my bucket").mkdir()
    mounts, place = tmp_path / "self/mounts", str(folder).replace(" ", r"\040")
    mounts.parent.mkdir()
    mounts.write_text(f"/dev/sda / ext4 rw 0 0\nbucket {place} fuse.gcsfuse rw 0 0\n")
    monkeypatch.setattr("psutil.PROCFS_PATH", str(tmp_path))
    monkeypatch.setattr(Path, "rename", lambda *_: pytest.fail("A folder was renamed."))
    assert not publishing.is_on_fuse(tmp_path)
    (run := RunFolder(folder / "run")).create()
    (tmp_path / "record").mkdir()
    return run


def publish(run, exported):
    return publishing.publish(run, exported, None, run.path.parent.parent / "record", {})


def test_a_version_in_a_bucket_cannot_be_loaded_until_it_is_whole(bucket, exported, monkeypatch):
    seen, copy = [], shutil.copyfile

    def watching(*arguments, **options):
        copy(*arguments, **options)
        seen.append((bucket.versions(), (bucket.model(1) / "saved_model.pb").exists()))

    monkeypatch.setattr(shutil, "copyfile", watching)
    assert publish(bucket, exported) == 1
    assert len(seen) > 3
    assert all(state == ([], False) for state in seen)
    assert sana.load(bucket.path).predict(TEXTS) == sana.load(exported).predict(TEXTS)


def test_a_number_that_was_cut_off_is_never_served_or_used_again(bucket, exported, monkeypatch):
    publish(bucket, exported)
    with monkeypatch.context() as patch:
        patch.setattr(publishing, "write_json", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            publish(bucket, exported)
    assert bucket.versions() == [1]
    assert publish(bucket, exported) == 3
    assert sorted(path.name for path in bucket.serving.iterdir()) == ["1", "3"]
    assert sana.rollback(bucket.path) == 4


def batching(folder):
    found = re.findall(r"(\w+) { value: (\d+) }", (folder / "batching.config").read_text())
    return {name: int(value) for name, value in found}


@pytest.mark.parametrize("operations", [10**power for power in range(6, 12)])
def test_a_full_queue_of_the_longest_texts_ends_within_the_timeout(operations, tmp_path):
    write_server_config(tmp_path, {"operations": operations})
    found = batching(tmp_path)
    queue = found["max_enqueued_batches"] * found["max_execution_batch_size"]
    assert queue * operations / 50e9 < 30
    assert 1 <= found["max_execution_batch_size"] <= found["max_batch_size"] <= queue


def test_batching_follows_the_model_until_it_is_edited(exported, tmp_path):
    assert read_info(exported)["operations"] > 0
    write_server_config(tmp_path, read_info(exported))
    assert batching(tmp_path)["max_batch_size"] == 1024
    write_server_config(tmp_path, {"operations": 70e9})
    write_server_config(tmp_path, {"operations": None})
    assert batching(tmp_path)["max_batch_size"] == 4
    (tmp_path / "batching.config").write_text("max_batch_size { value: 7 }")
    write_server_config(tmp_path, read_info(exported))
    assert batching(tmp_path) == {"max_batch_size": 7}
