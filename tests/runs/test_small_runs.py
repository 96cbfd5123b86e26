"""One copy of a frozen encoder, bounded caches and `sana prune`."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from tiny_checkpoints import write_checkpoint

import sana
from sana.cli.main import main
from sana.core import disk
from sana.core.run_folder import Records, RunFolder, records_uri
from sana.models.model_file import read_model
from sana.runs.reading import trained_reading
from sana.runs.recipe import Recipe
from sana.serving.publishing import publish
from sana.steps.starting import keep_earlier, read_start
from support import TEXTS, reviews, run_job, write_csv

SHARD = "variables/variables.data-00001-of-00002"


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    """Two versions over one frozen encoder, the first with a reading flag."""
    folder = tmp_path_factory.mktemp("small")
    settings = {"model.pretrained": str(write_checkpoint(folder / "bert")), "data.folds": 1}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(disk, "_SHARED_BYTES", 1000)
        for rows, read in ((30, sana.ReadOptions(text_column="text")), (40, None)):
            data = write_csv(folder / "train.csv", reviews(rows))
            run_job(data, folder / "run", settings=settings, read=read, force=True)
    return RunFolder(folder / "run")


@pytest.fixture
def run(frozen, tmp_path, monkeypatch):
    """A copy with five versions."""
    monkeypatch.setattr(disk, "_SHARED_BYTES", 1000)
    run = RunFolder(shutil.copytree(frozen.path, tmp_path / "copy"))
    for _ in range(3):
        publish(run, run.model(2), None, run.record_folder(2), run.record(2))
    return run


def encoder_files(run):
    return [*run.serving.glob(f"*/{SHARD}"), *run.records.glob("*/trainable.frozen")]


def test_a_frozen_encoder_is_stored_once(frozen):
    files = encoder_files(frozen)
    assert len(files) == 4
    assert len({path.stat().st_ino for path in files}) == 1
    weights = read_model(frozen.trainable_model()).encoder.get_weights()
    assert files[0].stat().st_size == sum(weight.nbytes for weight in weights)


def test_a_moved_run_needs_nothing_of_a_deleted_version(frozen, run, tmp_path):
    assert len({path.stat().st_ino for path in encoder_files(run)}) == 1
    for version in range(1, 5):
        shutil.rmtree(run.model(version))
        shutil.rmtree(run.record_folder(version))
    moved = RunFolder(run.path.rename(tmp_path / "moved"))
    assert sana.load(moved.path).predict(TEXTS) == sana.load(frozen.path).predict(TEXTS)
    assert read_model(moved.trainable_model()).digest() == (
        read_model(frozen.trainable_model()).digest()
    )


def test_a_damaged_encoder_is_refused_and_never_handed_on(frozen, run):
    damaged = run.record_folder(5) / "trainable.frozen"
    damaged.write_bytes(bytes(damaged.stat().st_size))
    with pytest.raises(sana.SanaError, match=r"trainable\.frozen is missing or damaged"):
        read_model(run.trainable_model())
    publish(run, frozen.model(2), None, frozen.record_folder(2), frozen.record(2))
    assert (run.model(6) / SHARD).read_bytes() == (frozen.model(2) / SHARD).read_bytes()


def test_without_hard_links_every_version_has_its_own_copy(run, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    version = sana.rollback(run.path)
    assert (run.model(version) / SHARD).stat().st_nlink == 1
    assert not list(run.path.rglob("*.link"))


@pytest.mark.parametrize(("source", "version"), [("", 5), ("/records/1/", 1)])
def test_from_needs_only_the_records(run, tmp_path, source, version):
    wanted = Path(records_uri(f"{run.path}{source}"))
    fetched = shutil.copytree(wanted, tmp_path / "staged" / wanted.name)
    (base := tmp_path / "base").mkdir()
    keep_earlier(Records(fetched), base)
    assert read_start(base).earlier.digest() == read_model(run.trainable_model(version)).digest()
    with pytest.raises(sana.SanaError, match="holds no version"):
        Records(tmp_path / "nothing").latest()


def test_prune_keeps_what_is_served_and_what_a_rollback_needs(run, capsys):
    sana.rollback(run.path)  # Version 6 is version 4, so the next rollback goes to 3.
    (log := run.path / "workbench/log.jsonl").parent.mkdir()
    log.write_text("edit")
    assert sana.prune(run.path, keep=1, dry_run=True).removed == [1, 2, 4]
    assert run.versions() == [1, 2, 3, 4, 5, 6]
    assert main(["prune", str(run.path), "--keep", "1", "--caches"]) == 0
    assert "Version 3 stays: needed for a rollback" in capsys.readouterr().out
    assert run.versions() == [3, 5, 6]
    assert not run.states.exists()
    assert not list(run.record_folder(1).glob("trainable.*"))
    assert log.read_text() == "edit"
    assert run.record(sana.rollback(run.path))["restored_from"] == 3
    assert sana.prune(run.path, keep=1, force=True).kept == {7: "served"}
    assert main(["prune", str(run.path), "--keep", "0", "--force"]) == 2


def test_a_pruned_versions_reading_flags_still_count(run):
    before = trained_reading(run, 5)
    assert before.text_column == "text" != Recipe.read(run.record_folder(5)).reading.text_column
    assert sana.prune(run.path).removed == [1, 2, 3]
    assert trained_reading(run, 5) == before


@pytest.mark.parametrize(
    ("policy", "removed"),
    [
        ("specific { versions: 1 versions: 3 } }", [2]),
        ("latest { num_versions: 4 } }", [1]),
        ("all {} }", []),
        ('latest {} } version_labels { key: "stable" value: 2 }', [1, 3]),
    ],
)
def test_prune_follows_an_edited_server_configuration(run, policy, removed):
    path = run.deploy / "models.config"
    path.write_text(path.read_text().replace("latest { num_versions: 1 } }", policy))
    assert sana.prune(run.path).removed == removed
    path.write_text("model_config_list {")
    with pytest.raises(sana.SanaError, match="served versions are unknown"):
        sana.prune(run.path)


def test_prune_leaves_a_running_trainings_files(run, caplog):
    (run.sources / "rows").mkdir(parents=True)
    with run.locked():
        assert sana.prune(run.path, caches=True).removed == [1, 2, 3]
    assert "its caches were left" in caplog.text
    assert list(run.states.glob("*/*.npz"))
    assert (run.sources / "rows").exists()


def test_a_cache_drops_what_has_gone_unused_longest(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "STALE_CACHE_BYTES", 250)
    (versions := tmp_path / "versions").mkdir()
    for time, size in enumerate([100, 100, 100, 5000, 9000]):
        (entry := tmp_path / str(time)).mkdir()
        (entry / "file").write_bytes(bytes(size))
        os.utime(entry, (time, time))
    (versions / "file").hardlink_to(tmp_path / "3/file")
    disk.trim_cache(tmp_path.glob("[0-9]"), used_since=4, kept=[versions])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["1", "2", "3", "4", "versions"]


def test_training_drops_stale_states_and_keeps_those_that_it_reads(frozen, run, monkeypatch):
    from sana.corpus.words import split_texts
    from sana.training.classification.text_rows import word_rows
    from sana.training.frozen.states import encode

    monkeypatch.setattr(disk, "STALE_CACHE_BYTES", 0)
    files, model = list(run.states.glob("*/*.npz")), read_model(run.trainable_model())
    for path in files:
        os.utime(path, (0, 0))
    encode(word_rows(model, split_texts([reviews(1)[0][0]])), model, cache=run.states)
    assert len(files) == 2
    assert [path in files for path in run.states.glob("*/*.npz")] == [True]
