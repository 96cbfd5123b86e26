import importlib
import json
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

import sana
from sana.corpus.words import MAX_READ_BYTES
from sana.serving.export.saved_model import check_servable, export_model, graph_ops
from sana.serving.runtime.live_predictor import LivePredictor
from sana.training.classification.ngram_matrix import NgramCounter, path_logits
from support import TEXTS, assert_additive, encoded, tiny_config, untrained, with_outline

TF1_LOADER = """
import json, sys
sys.modules["sana"] = None
import tensorflow.compat.v1 as tf, tensorflow_text
with tf.Session(graph=tf.Graph()) as session:
    signatures = tf.saved_model.loader.load(session, ["serve"], sys.argv[1]).signature_def
    result = {}
    for name in ("serving_default", "explain"):
        outputs = {key: info.name for key, info in signatures[name].outputs.items()}
        inputs = {signatures[name].inputs["text"].name: json.loads(sys.argv[2])}
        values = session.run(outputs, inputs)
        result[name] = {key: value.tolist() for key, value in values.items()}
print(json.dumps(result, default=bytes.decode))
"""


@pytest.fixture(scope="module")
def predictor(exported):
    return sana.load(exported)


def test_a_tf1_session_without_our_package_equals_the_trained_model(whole, exported):
    command = [sys.executable, "-c", TF1_LOADER, exported, json.dumps(TEXTS)]
    served = json.loads(
        subprocess.run(command, capture_output=True, check=True, cwd=exported).stdout
    )
    rows = encoded(whole, [(text, "pos") for text in TEXTS])
    (batch,) = rows.padded([np.arange(len(TEXTS))])
    ids = whole.encoder.inputs(*(tf.constant(rows.tables[name]) for name in ("folded", "typed")))
    padded = tf.gather(ids, batch["word"]) * tf.sequence_mask(rows.lengths, dtype=tf.int32)
    outputs = whole(padded[:, : whole.settings.attended_words])
    ngrams = path_logits(whole.ngrams, NgramCounter(rows).count(np.arange(len(rows))))
    logits = whole.calibration.mix(outputs["logits"].numpy(), ngrams)
    assert set(served["serving_default"]) == {
        "label",
        "probabilities",
        "blank",
        "rule",
        "unfamiliar",
    }
    assert served["serving_default"]["label"][:2] == ["pos", "neg"]
    for name in served:
        np.testing.assert_allclose(served[name]["probabilities"], tf.nn.softmax(logits), atol=1e-5)
    attention = [word["attention"] for word in json.loads(served["explain"]["evidence"][0])]
    np.testing.assert_allclose(attention, outputs["attention"][0, :4], atol=1e-6)


def test_odd_texts_give_whole_finite_and_additive_answers(predictor):
    texts = [*TEXTS, "  \n", "😀", 'a "quote" \\ \x07 <b>', "\ud83d half", "good " * 50_000]
    predictions = predictor.predict(texts)
    for plain, full in zip(predictions, predictor.predict(texts, all_classes=True), strict=True):
        assert_additive(full)
        assert all(set(word.contributions) == {"neg", "pos"} for word in full.evidence)
        assert [w.contribution for w in plain.evidence] == pytest.approx(
            [w.contributions[full.label] for w in full.evidence]
        )
    assert [p.truncated for p in predictions] == [len(text.split()) > 40 for text in texts]
    for text, prediction in zip(texts, predictions, strict=True):
        json.dumps(prediction.to_dict(), allow_nan=False)
        assert_additive(prediction)
        assert sum(prediction.logits.values()) == pytest.approx(0, abs=1e-5)
        for word in prediction.evidence:
            assert text.replace("\ud83d", "?")[word.start : word.end] == word.text
    assert [word.text for word in predictions[3].evidence] == ["İ", "good", "😀", "电", "影"]
    assert predictor.predict([]) == []
    assert predictor.predict([""])[0].evidence == []


def test_words_past_the_attention_limit_still_count(predictor):
    good, bad = predictor.predict(["a " * 35 + cue for cue in ("good", "awful")])
    assert (good.label, bad.label, good.truncated) == ("pos", "neg", False)
    assert good.evidence[-1].attention == 0 < good.evidence[-1].contribution


@pytest.mark.parametrize("filler", [" ", "\u3000"])
def test_a_text_is_read_up_to_a_size_and_says_when_it_is_cut(predictor, filler):
    gap = filler * ((MAX_READ_BYTES - len("good bad")) // len(filler.encode()))
    whole, cut = predictor.predict([f"good{gap} bad", f"good{gap}{' ' * 9}bad"])
    assert ([word.text for word in whole.evidence], whole.truncated) == (["good", "bad"], False)
    assert ([word.text for word in cut.evidence], cut.truncated) == (["good"], True)


def test_each_weight_is_saved_once(whole, exported):
    saved = tf.train.list_variables(str(exported / "variables" / "variables"))
    largest = list(max(whole.weights, key=lambda weight: np.prod(weight.shape)).shape)
    owned = [list(weight.shape) for weight in whole.weights]
    assert [shape for _, shape in saved].count(largest) == owned.count(largest)


def test_every_signature_splits_words_as_its_model_was_trained(whole):
    older, text = LivePredictor(with_outline(whole, splitter=1)), ["<b>good</b> &amp; dull"]
    (explained,) = older.predict(text)
    assert "<" in [word.text for word in explained.evidence]
    assert older.probabilities(text)[0] == pytest.approx([*explained.probabilities.values()])


def test_batch_mates_change_no_prediction(predictor):
    for text, batched in zip(TEXTS, predictor.predict(TEXTS), strict=True):
        (alone,) = predictor.predict([text])
        assert alone.logits == pytest.approx(batched.logits, abs=1e-5)
        contributions = [[word.contribution for word in p.evidence] for p in (alone, batched)]
        assert contributions[0] == pytest.approx(contributions[1], abs=1e-5)


def test_outputs_suit_server_side_batching(exported):
    for signature in tf.saved_model.load(str(exported)).signatures.values():
        for output in signature.structured_outputs.values():
            assert output.shape.rank >= 1
            assert output.shape[1:].is_fully_defined()


def test_warm_up_requests_run_and_cover_every_signature(exported):
    model = tf.saved_model.load(str(exported))
    seen = {}
    for record in tf.data.TFRecordDataset(
        str(exported / "assets.extra/tf_serving_warmup_requests")
    ):
        request = prediction_log_pb2.PredictionLog.FromString(record.numpy()).predict_log.request
        inputs = {
            name: tf.constant(tf.make_ndarray(value)) for name, value in request.inputs.items()
        }
        name = request.model_spec.signature_name
        seen[name] = model.signatures[name](**inputs)["probabilities"][0]
    assert set(seen) == {"serving_default", "explain", "explain_all", "serving_examples"}
    np.testing.assert_allclose(seen["serving_examples"], seen["serving_default"], atol=1e-6)


def test_ops_that_the_server_lacks_are_refused(tmp_path):
    import tensorflow_text

    module = tf.Module()
    module.run = tf.function(
        lambda text: (tf.py_function(len, [text], tf.int32), tensorflow_text.utf8_binarize(text)),
        [tf.TensorSpec([None], tf.string)],
    )
    tf.saved_model.save(module, str(tmp_path), options=tf.saved_model.SaveOptions(["TFText"]))
    with pytest.raises(RuntimeError, match=r"EagerPyFunc.*Utf8Binarize"):
        check_servable(tmp_path)


@pytest.mark.parametrize("encoder", ["gru", "lstm"])
def test_only_the_gpu_export_holds_cudnn_when_a_gpu_is_visible(encoder, tmp_path, monkeypatch):
    """Keras is told that it sees a GPU. The cuDNN graph is traced here, and never run."""
    backend = importlib.import_module("keras.src.backend.tensorflow.rnn")
    monkeypatch.setattr(backend, "_is_gpu_available", lambda: True)
    model = untrained(tiny_config(model__encoder=encoder))
    export_model(model, tmp_path / "gpu", cudnn=True)
    export_model(model, tmp_path / "anywhere")
    assert "CudnnRNNV3" in graph_ops(tmp_path / "gpu")
    assert len(sana.load(tmp_path / "anywhere").predict(TEXTS)) == len(TEXTS)
    with pytest.raises(RuntimeError, match="CudnnRNNV3"):
        check_servable(tmp_path / "gpu")


def test_two_layers_without_attention_are_exported(tmp_path):
    model = untrained(tiny_config(model__layers=2, model__attention=False, ngrams__enabled=False))
    export_model(model, tmp_path)
    (prediction,) = sana.load(tmp_path).predict(["the film was great"])
    assert_additive(prediction)
    assert [word.attention for word in prediction.evidence] == [0.25] * 4


def test_evidence_has_the_same_bits_on_every_call(signed):
    predictor = sana.load(signed.run)
    first = predictor.predict(signed.texts)
    assert all(predictor.predict(signed.texts) == first for _ in range(100))
