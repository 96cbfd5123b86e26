"""bfloat16 in training and in the predictor. A CPU without the instructions emulates it here."""

import pickle
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf
from tiny_checkpoints import write_checkpoint

import sana
from sana.core.migrations import upgrade_model, upgrade_model_info
from sana.core.run_folder import RunFolder
from sana.corpus.words import split_texts
from sana.models.encoders import bfloat16
from sana.serving.export.saved_model import export_model
from sana.serving.runtime.live_predictor import LivePredictor
from sana.serving.runtime.predictor import load_saved_model
from sana.serving.server.model_store import ServedModel
from sana.training.classification.text_rows import word_rows
from sana.training.frozen import state_cache
from sana.training.frozen.states import encode
from sana.training.workers import Workers
from support import TEXTS, assert_additive, reviews

QUICK = {"training.epochs": 2, "data.folds": 1, "ngrams.enabled": False}
UNSEEN = [text for text, _ in reviews(200, seed=1)]
SAME = 2e-4  # Probabilities from cached states, which have five digits, are within this.


def use_cpu(patch, folder, flags):
    (folder / "cpuinfo").write_text(f"model name\t: Some CPU\nflags\t\t: fpu {flags} sse2\n")
    patch.setattr(bfloat16, "_CPU_FACTS", folder / "cpuinfo")
    patch.setattr(bfloat16, "_has_instructions", bfloat16._has_instructions.__wrapped__)
    patch.setattr(tf.config, "get_visible_devices", lambda kind: [])
    for name in (bfloat16.VARIABLE, "TF_ENABLE_ONEDNN_OPTS"):
        patch.delenv(name, raising=False)


@pytest.fixture
def capable(monkeypatch, tmp_path):
    use_cpu(monkeypatch, tmp_path, "avx512_bf16")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A model that was trained and exported with bfloat16 in use, and its float32 answers."""
    folder = tmp_path_factory.mktemp("bfloat16")
    settings = QUICK | {"model.pretrained": str(write_checkpoint(folder / "bert"))}
    with pytest.MonkeyPatch.context() as patch:
        use_cpu(patch, folder, "amx_bf16")
        model = (
            sana.Classifier(settings=settings).fit(*zip(*reviews(80), strict=True))._bundle.model
        )
        export_model(model, export := folder / "export")
    exact = tf.saved_model.load(str(export)).signatures["serving_default"](tf.constant(UNSEEN))
    return SimpleNamespace(
        model=model, settings=settings, export=export, exact=exact["probabilities"].numpy()
    )


def states_of(model, texts=UNSEEN, **options):
    states = encode(word_rows(model, split_texts(texts)), model, **options)
    return states.vectors(np.arange(len(states.places)))


def product_types(function):
    graph = function.graph.as_graph_def()
    nodes = [node for inner in graph.library.function for node in inner.node_def]
    return {
        (bfloat16.PRODUCT_NAME in node.name, tf.as_dtype(node.attr["T"].type).name)
        for node in nodes
        if "MatMul" in node.op
    }


@pytest.mark.parametrize(
    ("flags", "variable", "gpus", "expected"),
    [
        ("avx512f avx512_bf16", None, [], True),
        ("amx_bf16", None, [], True),
        ("avx512f avx512_vnni", None, [], False),
        ("avx512_bf16", None, ["GPU:0"], False),
        ("avx512_bf16", "SANA_BFLOAT16", [], False),
        ("avx512_bf16", "TF_ENABLE_ONEDNN_OPTS", [], False),
    ],
)
def test_it_is_used_only_where_it_pays(flags, variable, gpus, expected, monkeypatch, tmp_path):
    use_cpu(monkeypatch, tmp_path, flags)
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: gpus)
    if variable:
        monkeypatch.setenv(variable, "0")
    assert bfloat16.suits_this_machine() == expected
    (tmp_path / "cpuinfo").unlink()  # As on macOS.
    assert not bfloat16.suits_this_machine()


def test_only_the_loaded_encoders_products_change(made, capable):
    stored, loaded = tf.saved_model.load(str(made.export)), load_saved_model(made.export)
    for name, function in loaded.signatures.items():
        assert product_types(stored.signatures[name]) == {(True, "float32"), (False, "float32")}
        assert product_types(function) == {(True, "bfloat16"), (False, "float32")}


def test_every_predictor_agrees_with_the_export_and_its_evidence_adds_up(made, capable):
    loaded, live = sana.load(made.export), LivePredictor(made.model)
    served = ServedModel(made.export, 1).run("serving_default", [t.encode() for t in UNSEEN])
    explained = [list(answer.probabilities.values()) for answer in live.predict(UNSEEN)]
    answers = loaded.probabilities(UNSEEN), live.probabilities(UNSEEN), served["probabilities"]
    is_clear = made.exact.max(1) > 0.52  # This random encoder leaves many texts near a tie.
    for found in map(np.array, (*answers, explained)):
        assert SAME < np.abs(found - made.exact).max() < 0.05
        assert (found.argmax(1) == made.exact.argmax(1))[is_clear].all()
    for prediction in loaded.predict(TEXTS, all_classes=True):
        assert_additive(prediction)


def test_the_variable_turns_it_off(made, capable, monkeypatch):
    monkeypatch.setenv("SANA_BFLOAT16", "0")
    for predictor in (sana.load(made.export), LivePredictor(made.model)):
        np.testing.assert_allclose(predictor.probabilities(UNSEEN), made.exact, atol=SAME)


def test_the_setting_turns_it_off_for_training_and_prediction(made, capable, tmp_path):
    classifier = sana.Classifier(settings=made.settings | {"model.bfloat16": False})
    classifier.fit(*zip(*reviews(80), strict=True)).save(tmp_path / "run", force=True)
    run = RunFolder(tmp_path / "run")
    exact = tf.saved_model.load(str(run.model(1))).signatures["serving_default"]
    expected = exact(tf.constant(UNSEEN))["probabilities"]
    np.testing.assert_allclose(sana.load(run.path).probabilities(UNSEEN), expected, atol=SAME)
    np.testing.assert_allclose(classifier.predict_proba(UNSEEN), expected, atol=SAME)


def test_what_earlier_formats_stored_stays_in_float32(made, capable):
    assert not upgrade_model_info({"format_version": 2, "encoder": "bert"})["bfloat16"]
    state = made.model.to_state()
    del state.facts["settings"]["bfloat16"]
    older = made.model.from_state(state._replace(facts=upgrade_model(state.facts)))
    np.testing.assert_allclose(LivePredictor(older).probabilities(UNSEEN), made.exact, atol=SAME)


def test_the_two_precisions_share_no_cache_entry(made, capable, monkeypatch, tmp_path):
    state_cache._recent.clear()
    narrow = states_of(made.model, cache=tmp_path / "states")
    monkeypatch.setenv("SANA_BFLOAT16", "0")
    exact = states_of(made.model, cache=tmp_path / "states")
    assert 1e-4 < np.abs(narrow - exact).max() < 0.1 * np.abs(exact).max()
    state_cache._recent.clear()
    np.testing.assert_array_equal(states_of(made.model), exact)


def test_a_worker_keeps_the_precision_that_it_is_sent(made, capable, monkeypatch):
    class Elsewhere(Workers):
        def each(self, name, work, shards, take):
            sent = pickle.dumps(work)
            monkeypatch.setenv("SANA_BFLOAT16", "0")
            super().each(name, pickle.loads(sent), shards, take)

    state_cache._recent.clear()
    here = states_of(made.model)
    state_cache._recent.clear()
    np.testing.assert_array_equal(states_of(made.model, workers=Elsewhere()), here)


def test_a_damaged_graph_gets_a_message(made, capable, tmp_path):
    graph = shutil.copytree(made.export, tmp_path / "copy") / "saved_model.pb"
    graph.write_bytes(graph.read_bytes()[:5000])
    with pytest.raises(sana.SanaError, match="copy it again"):
        sana.load(graph.parent)
