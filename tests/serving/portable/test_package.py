"""`sana package` on real runs."""

import tarfile
import zipfile
from email import message_from_bytes

import numpy as np
import pytest
from tiny_checkpoints import write_checkpoint
from wheel.wheelfile import WheelFile

import sana
from sana.cli.main import main
from sana.core.run_folder import RunFolder
from sana.runs.version_data import stored_sample
from sana.serving.portable import model_parts
from support import CUES, ROOT, reviews

SECRETS = ["storyzq", "xylophonist"]  # A wildcard fits the first.


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    checkpoint = str(write_checkpoint(folder / "bert"))
    settings = {"model.pretrained": checkpoint, "data.folds": 2, "training.epochs": 1}
    texts, labels = zip(*reviews(120), strict=True)
    texts = [f"{text} {SECRETS[n % 2]}" for n, text in enumerate(texts)]
    classifier = sana.Classifier(
        CUES | {"pos": ["good", "stor*"]}, preset="fast", settings=settings
    )
    classifier.fit(texts, [*labels[:80], *[None] * 40]).save(folder / "run")
    return folder / "run"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    for number in "12":
        with tarfile.open(ROOT / f"tests/promises/format_{number}.tar.xz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder / number)
    return folder


def test_the_command_writes_one_sound_wheel_without_the_training_texts(run, tmp_path, capsys):
    assert main(["package", str(run), "--output", str(tmp_path / "a b"), "--name", "My_model"]) == 0
    (path,) = (tmp_path / "a b").iterdir()
    assert path.name.startswith("my_model-1+float32.")
    assert f"pip install '{path}'" in capsys.readouterr().out
    with WheelFile(path) as wheel:  # It checks each file against its recorded hash.
        files = {name: wheel.read(name) for name in wheel.namelist()}
    assert {name.split("/")[0].partition("-")[0] for name in files} == {"My_model", "my_model"}
    about = message_from_bytes(next(files[name] for name in files if name.endswith("METADATA")))
    assert about.get_all("Requires-Dist") == ["numpy>=1.24", "google-re2>=1.1"]
    for secret in [*SECRETS, str(run)]:
        for encoding in ("utf-8", "utf-32-le"):
            assert not [name for name in files if secret.encode(encoding) in files[name]]


def test_int8_is_measured_on_the_runs_texts_with_and_without_labels(run, tmp_path):
    assert len(stored_sample(RunFolder(run), 1)) == 40
    made = sana.package(run, tmp_path, int8=True)
    assert (made.texts, made.same_labels) == (120, 1)
    assert 0 < made.largest_shift < 0.05
    with zipfile.ZipFile(made.wheel).open("sana_model/model/pieces.vectors.npy") as stream:
        assert np.load(stream).dtype == np.int8


def test_a_fine_tuned_run_is_packaged(run, tmp_path):
    settings = {"model.pretrained": str(run.with_name("bert")), "training.epochs": 1}
    classifier = sana.Classifier(preset="accurate", settings=settings | {"data.folds": 1})
    classifier.fit(*zip(*reviews(120), strict=True)).save(tmp_path / "run", force=True)
    assert sana.package(tmp_path / "run", tmp_path).largest_shift < 1e-4


@pytest.mark.parametrize(
    ("int8", "message"), [(True, "package it without --int8"), (False, "differ in probabilities")]
)
def test_a_wheel_that_answers_otherwise_is_not_written(run, tmp_path, monkeypatch, int8, message):
    def damaged(self, name, values, save=model_parts._Writer.save):
        save(self, name, values + np.float32([-30, 30]) if name == "bias" else values)

    monkeypatch.setattr(model_parts._Writer, "save", damaged)
    with pytest.raises(sana.SanaError, match=message):
        sana.package(run, tmp_path / "out", int8=int8)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "name", ["1/runs/bert", "2/runs/frozen", "2/runs/multi_label", "2/runs/static"]
)
def test_runs_of_released_formats_are_packaged(released, tmp_path, name):
    made = sana.package(released / name, tmp_path)
    assert made.texts > 20
    assert made.largest_shift < 1e-4


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("2/runs/recurrent", 'the recurrent encoder "gru"'),
        ("1/runs/seq2seq", "an encoder-decoder"),
        ("2/runs/static/serving/1", "is a SavedModel"),
    ],
)
def test_other_models_are_refused_with_the_reason(released, tmp_path, name, reason):
    with pytest.raises(sana.SanaError, match=reason):
        sana.package(released / name, tmp_path)


@pytest.mark.parametrize(
    "name",
    ["", "my-model", "1st", "_a", "a_", "../a", "é", "class", "json", "NumPy", "sana", "a\n"],
)
def test_a_name_that_could_not_be_installed_and_imported_is_refused(tmp_path, name):
    with pytest.raises(sana.SanaError, match=r"could not import|would clash"):
        sana.package(tmp_path, tmp_path, name=name)
