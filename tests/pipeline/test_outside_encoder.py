"""An encoder from another installed package, and the smallest data that trains."""

from types import SimpleNamespace

import pytest

import sana
from sana.core.run_folder import RunFolder
from sana.serving.model_info import read_info
from support import (
    TEXTS,
    TINY,
    assert_additive,
    environment_with,
    reviews,
    serving,
    set_flags,
    write_csv,
    write_cues,
)
from support import sana as command

SETTINGS = TINY | {"model.encoder": "toy", "ngrams.enabled": False}
MODULE = """
import tensorflow as tf

from sana.models.encoders.encoder import Encoder


class HashedWords(Encoder):
    features = 8

    def __init__(self, blueprint, compute):
        super().__init__(blueprint, compute)
        self.table = self.add_weight((501, self.features), "random_normal")

    def inputs(self, folded, typed):
        return 1 + tf.cast(tf.strings.to_hash_bucket_fast(folded, 500), tf.int32)

    def call(self, ids, dropout_seed=None):
        return tf.gather(self.table.value, ids)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder that holds the package as pip would install it."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "toy_encoder.py").write_text(MODULE)
    (info := folder / "toy_encoder-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: toy-encoder\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[sana.encoders]\ntoy = toy_encoder:HashedWords\n")
    return folder


@pytest.fixture(scope="module")
def two_rows(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("two_rows")
    data = write_csv(folder / "train.csv", [("a good film", "pos"), ("a bad film", "neg")])
    flags = [
        "--runner",
        "direct",
        "--lexicon",
        write_cues(folder / "cues.txt"),
        *set_flags(SETTINGS),
    ]
    done = command("train", data, "--out", folder / "run", *flags, env=environment_with(site))
    return SimpleNamespace(run=RunFolder(folder / "run"), stdout=done.stdout, stderr=done.stderr)


def test_it_trains_and_is_served_where_its_package_is_absent(site, tmp_path, monkeypatch):
    with pytest.raises(sana.SanaError, match=r'model.encoder is "toy"'):
        sana.Classifier(settings=SETTINGS).fit(["good", "bad"], ["pos", "neg"])
    monkeypatch.syspath_prepend(site)
    clf = sana.Classifier({"pos": ["good"], "neg": ["bad"]}, settings=SETTINGS)
    clf.fit(*zip(*reviews(300), strict=True))
    assert clf.score(*zip(*reviews(100, seed=1), strict=True)) > 0.95
    clf.save(tmp_path / "run")
    with serving(tmp_path / "run", "--embedded") as (rest, _), sana.connect(rest) as client:
        for served, local in zip(client.predict(TEXTS), clf.explain(TEXTS), strict=True):
            assert served.probabilities == pytest.approx(local.probabilities, abs=1e-5)
            assert_additive(served)


def test_the_pipeline_trains_and_exports_it(two_rows):
    assert read_info(two_rows.run.model(1))["encoder"] == "toy"
    found = sana.load(two_rows.run.path).predict(["a good film", "a bad film"])
    assert [prediction.label for prediction in found] == ["pos", "neg"]


def test_one_example_a_class_trains_and_says_that_nothing_was_measured(two_rows):
    assert two_rows.run.record(1)["validation"] == {"rows": 0}
    assert "nothing can be measured" in two_rows.stderr
    assert "its accuracy is not checked" in two_rows.stderr
    (line,) = (line for line in two_rows.stdout.splitlines() if line.startswith("Validation:"))
    assert "measured" in line
    assert "%" not in line
