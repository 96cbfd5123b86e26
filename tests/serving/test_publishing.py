"""Publishing to a mounted bucket, and TF Serving's settings for a model."""

import re
import shutil
from pathlib import Path

import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

import sana
from sana.core.run_folder import RunFolder
from sana.serving import publishing
from sana.serving.model_info import WARMUP_FILE, read_info
from sana.serving.server_config import SIGNATURES, write_server_config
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


def offered(run):
    """Returns the version that a TF Serving would load if it started now, and if that is whole."""
    config = text_format.Parse((run.deploy / "models.config").read_text(), ModelServerConfig())
    named = config.model_config_list.config[0].model_version_policy.specific.versions
    version = max(named or (int(path.name) for path in run.serving.iterdir() if path.is_dir()))
    return version, (run.model(version) / "saved_model.pb").exists()


def test_a_server_that_starts_during_a_copy_gets_the_version_before(bucket, exported, monkeypatch):
    publish(bucket, exported)
    seen, copy = set(), shutil.copyfile
    plain = (bucket.deploy / "models.config").read_text()
    monkeypatch.setattr(
        shutil, "copyfile", lambda *a, **k: [copy(*a, **k), seen.add(offered(bucket))]
    )
    publish(bucket, exported)
    assert (seen, offered(bucket)) == ({(1, True)}, (2, True))

    with monkeypatch.context() as patch:  # As after a kill, nothing is cleared away.
        patch.setattr(publishing, "write_json", lambda *_: 1 / 0)
        patch.setattr(publishing, "_remove_files", lambda *_: None)
        with pytest.raises(ZeroDivisionError):
            publish(bucket, exported)
    assert offered(bucket) == (2, True)
    assert not publishing.is_newest_whole(bucket)
    assert publish(bucket, exported) == 4
    assert (bucket.deploy / "models.config").read_text() == plain
    assert sana.prune(bucket.path).removed == [1]
    assert sorted(path.name for path in bucket.serving.iterdir()) == ["2", "4"]


def batching(folder):
    found = re.findall(r"(\w+) { value: (\d+) }", (folder / "batching.config").read_text())
    return {name: int(value) for name, value in found}


def cost(weights, words):
    """Describes a transformer with this many weights beside its table."""
    return {"operations": 3 * weights * words, "attended_words": words}


DEFAULT = cost(21.5e6, 3000)


@pytest.mark.parametrize(
    ("info", "share"),
    [*((cost(10**power, 3000), 1) for power in range(2, 6)), (DEFAULT, 100 / 3000)],
)
def test_every_queue_full_ends_within_the_timeout(info, share, tmp_path):
    """That holds for a cheap model's longest texts, and for a transformer's of 100 words."""
    write_server_config(tmp_path, info)
    found = batching(tmp_path)
    queue = found["max_enqueued_batches"] * found["max_execution_batch_size"]
    assert 10 < SIGNATURES * queue * info["operations"] * share / 50e9 <= 20 or queue == 16384
    assert 1 <= found["max_execution_batch_size"] <= found["max_batch_size"] <= queue


@pytest.mark.parametrize("info", [DEFAULT, cost(85e6, 1000), cost(300e6, 3000)])
def test_the_batcher_lets_the_warm_up_through(info, exported, tmp_path):
    records = tf.data.TFRecordDataset(str(exported / WARMUP_FILE)).as_numpy_iterator()
    requests = [PredictionLog.FromString(record).predict_log.request for record in records]
    assert len({request.model_spec.signature_name for request in requests}) == SIGNATURES
    rows = max(len(text.string_val) for request in requests for text in request.inputs.values())
    write_server_config(tmp_path, info)
    found = batching(tmp_path)
    assert rows <= found["max_batch_size"]
    assert rows <= found["max_enqueued_batches"] * found["max_execution_batch_size"]


def test_batching_follows_the_model_until_it_is_edited(exported, tmp_path, monkeypatch, caplog):
    notes = []
    monkeypatch.setattr("sana.core.events.note", notes.append)
    assert read_info(exported)["operations"] > 0
    for _ in range(2):
        write_server_config(tmp_path, read_info(exported))
    assert batching(tmp_path)["max_batch_size"] == 1024
    assert not notes
    write_server_config(tmp_path, DEFAULT)
    write_server_config(tmp_path, {"operations": None, "attended_words": None})
    assert batching(tmp_path)["max_batch_size"] == 16
    assert ["restart" in note for note in notes] == [True]
    (tmp_path / "batching.config").write_text("max_batch_size { value: 7 }")
    write_server_config(tmp_path, read_info(exported))
    assert batching(tmp_path) == {"max_batch_size": 7}
    assert "would refuse this version's warm-up" in caplog.text
