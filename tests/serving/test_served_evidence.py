"""TF Serving cuts each row's evidence on its own. Our own loaders keep all of it."""

import json

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import sana
from sana.corpus.words import split_words
from sana.serving.export import signatures
from sana.serving.export.leading_evidence import leading_evidence
from sana.serving.export.saved_model import export_model
from sana.serving.runtime.prediction import predictions_from
from sana.serving.server.model_store import ServedModel
from support import CUES, FILLER, assert_additive, reviews

WORDS = [*FILLER, *CUES["pos"], *CUES["neg"]]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """It ignores a word, lists a phrase, and attends to a few words from all over a text."""
    from tiny_checkpoints import write_checkpoint

    checkpoint = write_checkpoint(tmp_path_factory.mktemp("evidence") / "bert")
    settings = {"model.pretrained": str(checkpoint), "model.attended_words": 9, "data.folds": 1}
    lexicon = {"pos": [*CUES["pos"], "very good film"], "neg": CUES["neg"], "ignore": ["plot"]}
    fitted = sana.Classifier(lexicon, settings=settings).fit(*zip(*reviews(40), strict=True))
    model = fitted._bundle.model
    assert model.ngrams
    assert model.listed
    assert model.outline.word_list.ignored
    return model


@pytest.fixture(scope="module")
def both(model):
    @tf.function(input_signature=[tf.TensorSpec([None], tf.string), tf.TensorSpec([], tf.int64)])
    def both(texts, limit):
        words = split_words(texts)
        reading, columns = model.read(words), tf.tile([[1, 0]], [tf.size(texts), 1])
        columns = tf.cast(columns, tf.int64)
        whole = [
            words.raw.with_values(part)[:, :limit] for part in model.evidence(reading, columns)
        ]
        cut = leading_evidence(model, words, reading, columns, limit)
        return [part.values for part in whole], cut

    return both


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=25), max_size=4), st.integers(0, 26))
def test_the_first_words_evidence_is_what_the_whole_evidence_starts_with(both, texts, limit):
    texts = [" ".join(text) for text in texts] + ["so very good film plot plot was bad"]
    for whole, cut in zip(*both(tf.constant(texts), tf.constant(limit, tf.int64)), strict=True):
        np.testing.assert_allclose(cut, whole, atol=1e-6)


def test_only_a_stock_server_cuts_evidence_and_no_row_fails_another(model, tmp_path, monkeypatch):
    monkeypatch.setattr(signatures, "SERVED_EVIDENCE_NUMBERS", 60)
    monkeypatch.setattr(signatures, "MAX_CONTRIBUTIONS", 60)
    export_model(model, tmp_path)
    texts = ["good film", "a dull story " * 40, "so bad " * 5, "", "a good film " * 6]
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        loaded = tf.compat.v1.saved_model.load(session, ["serve"], str(tmp_path))

        def served(name):
            signature = loaded.signature_def[name]
            outputs = {key: output.name for key, output in signature.outputs.items()}
            found = session.run(outputs, {signature.inputs["text"].name: texts})
            return list(predictions_from(found))

        plain, every = served("explain"), served("explain_all")
    assert [len(found.evidence) for found in plain] == [2, 15, 10, 0, 15]
    assert [len(found.evidence) for found in every] == [2, 10, 10, 0, 10]
    assert [found.evidence_cut for found in every] == [False, True, False, False, True]
    assert [found.to_dict().get("evidence_cut") for found in plain[:2]] == [None, True]
    assert_additive(every[2])

    local = sana.load(tmp_path)
    for cut, whole in zip(plain, local.predict(texts), strict=True):
        assert cut.logits == pytest.approx(whole.logits, abs=1e-4)
        assert not whole.evidence_cut
        assert_additive(whole)
    with pytest.raises(sana.SanaError, match="too long"):
        local.predict(texts, all_classes=True)
    embedded = ServedModel(tmp_path, 1).run("explain", [texts[1].encode()])
    assert len(json.loads(embedded["evidence"][0])) == 120
