"""A transformer attends to thousands of words, so one long text must not cost the short ones."""

import math
import threading

import numpy as np
import pytest
import tensorflow as tf
from tiny_checkpoints import write_checkpoint

import sana
from sana.corpus.words import split_texts
from sana.serving.export.saved_model import export_model
from sana.serving.model_info import read_info
from sana.serving.runtime.client import Client
from sana.serving.runtime.predictor import Predictor, load_saved_model
from sana.serving.server.batcher import Batcher
from sana.serving.server.model_store import ServedModel
from sana.training.classification.text_rows import word_rows
from sana.training.frozen import state_cache
from sana.training.frozen.states import encode
from support import assert_additive, reviews

LONG, SHORT = "a good film so dull " * 600, [f"film {n}" for n in range(200)]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    checkpoint = write_checkpoint(tmp_path_factory.mktemp("long") / "bert")
    settings = {"model.pretrained": str(checkpoint), "training.epochs": 2, "data.folds": 1}
    return sana.Classifier(settings=settings).fit(*zip(*reviews(40), strict=True))._bundle.model


@pytest.fixture(scope="module")
def export(model, tmp_path_factory):
    export_model(model, folder := tmp_path_factory.mktemp("long_export"))
    assert read_info(folder)["attended_words"] == 3000
    return folder


def largest_tensor(session, outputs, feed):
    """Runs a graph, and returns the most values that any of its tensors held."""
    trace, options = tf.compat.v1.RunMetadata(), tf.compat.v1.RunOptions(trace_level=1)
    session.run(outputs, feed, options, trace)
    nodes = [node for device in trace.step_stats.dev_stats for node in device.node_stats]
    shapes = [output.tensor_description.shape for node in nodes for output in node.output]
    return max(math.prod(axis.size for axis in shape.dim) for shape in shapes)


def test_the_export_does_not_pad_short_texts_to_a_long_one(export):
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        loaded = tf.compat.v1.saved_model.load(session, ["serve"], str(export))
        signature = loaded.signature_def["explain_all"]
        outputs = [output.name for output in signature.outputs.values()]
        alone, together = (
            largest_tensor(session, outputs, {signature.inputs["text"].name: texts})
            for texts in ([LONG], [LONG, *SHORT])
        )
    assert 3000 < alone <= together < 2 * alone


def test_nor_does_training(model, monkeypatch):
    sizes, pack = [], state_cache.packed
    monkeypatch.setattr(state_cache, "packed", lambda found: sizes.append(found) or pack(found))
    state_cache._recent.clear()
    encode(word_rows(model, split_texts([LONG, "good", "a film", "so dull"])), model)
    # `packed` is given the encoder's whole output, and not a view of a padded one.
    assert [found.shape for found in sizes] == [(3005, model.encoder.features)]


def test_a_text_gets_the_same_answer_in_any_company(export):
    run = load_saved_model(export).signatures["serving_default"]
    texts = ["", LONG * 2, "good film", LONG, ""]
    alone = [run(tf.constant([text]))["probabilities"][0] for text in texts]
    np.testing.assert_allclose(run(tf.constant(texts))["probabilities"], alone, atol=1e-5)
    assert run(tf.constant([], tf.string))["probabilities"].shape == (0, 2)


def test_the_predictor_runs_long_texts_one_at_a_time(export):
    loaded, sizes = load_saved_model(export), []

    def explain(text):
        sizes.append(len(text))
        return loaded.signatures["explain"](text)

    spy = type("Spy", (), {"signatures": {"explain": explain}})
    for prediction in Predictor(read_info(export), spy).predict([LONG, *SHORT, LONG * 2]):
        assert_additive(prediction)
    assert sizes == [200, 1, 1]


def test_the_server_answers_a_sentence_while_it_encodes_a_page(export):
    release = threading.Event()

    class Held(ServedModel):
        def run(self, signature, values):
            if len(values[0]) == 5000:
                assert release.wait(60)
            return super().run(signature, values)

    served, batcher = Held(export, 1), Batcher()
    try:
        page = batcher.submit("a", served, "explain", [LONG[:5000].encode()])
        assert len(batcher.submit("b", served, "explain", [b"good"]).result(30)["label"]) == 1
        assert not page.done()
    finally:
        release.set()
        batcher.close()


def test_the_client_sends_no_more_words_than_a_server_can_encode_in_time(monkeypatch):
    words = []
    monkeypatch.setattr(
        Client, "_ask", lambda _, __, batch: words.append(len(b" ".join(batch).split())) or batch
    )
    assert len(sana.connect("http://127.0.0.1:1").predict([LONG] * 64)) == 64
    assert max(words) <= 12_000  # 15 s at 50 GFLOP/s, for the default encoder.
