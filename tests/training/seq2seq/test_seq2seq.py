import itertools

import numpy as np
import pytest
import tensorflow as tf

from pairs import WORDS, fit_pairs, pair_config, pair_rows, reversals
from sana.core.config import ExportSettings
from sana.corpus.pieces import END_ID, PieceSplitter, join_pieces
from sana.corpus.words import encode, split_words
from sana.models.model_file import read_model, write_model
from sana.models.seq2seq.encoder_decoder import EncoderDecoder
from sana.models.seq2seq.search import beam_search
from sana.serving.export.saved_model import export_model
from sana.serving.runtime.predictor import load_predictor
from sana.training.checkpoints import Checkpoints
from sana.training.plan import Plan
from sana.training.rules import Verdict
from sana.training.seq2seq.task import PairLearner
from sana.training.seq2seq.teacher_forcing import TeacherForcing
from support import with_outline

TRAIN, HELD_OUT = reversals(1500), reversals(40, seed=1)
ODD_TEXTS = ["", "one", 'İ\u200b "two" \\ 😀 电影', "three " * 30, "x" * 5000]


@pytest.fixture(scope="module")
def model():
    return fit_pairs(pair_config(), TRAIN, HELD_OUT).model


@pytest.fixture(scope="module")
def translator(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    export_model(model, folder, ExportSettings(beam_width=3))
    return load_predictor(folder)


def random_network(written=9, **changes):
    """Large weights make its answers differ from step to step."""
    network = EncoderDecoder(pair_config(**changes).model, 12, written)
    generator = np.random.default_rng(0)
    network.set_weights([generator.normal(0, 0.6, w.shape) for w in network.get_weights()])
    return network


def forced_logits(network, source, target):
    features = network(tf.constant([source]), tf.constant([target]))["features"]
    return network.logits(features[0]).numpy()


def greedy(network, source, limit):
    """Takes the likeliest piece at each step, through the code that training uses."""
    written = []
    while len(written) < limit and END_ID not in written:
        first = END_ID if written else END_ID + 1
        written.append(first + forced_logits(network, source, [*written, 0])[-1, first:].argmax())
    return [int(piece) for piece in written if piece != END_ID]


def searched(network, sources, limit, width):
    limits = tf.fill([len(sources)], limit)
    found = beam_search(network, tf.ragged.constant(sources).to_tensor(), limits, width)
    return [[piece for piece in row if piece > END_ID] for row in found.numpy().tolist()]


def test_a_tiny_model_reverses_sequences_with_the_reversed_alignment(translator):
    found = translator.predict(source for source, _ in HELD_OUT)
    assert np.mean([one.output == t for one, (_, t) in zip(found, HELD_OUT, strict=True)]) > 0.9
    on_the_diagonal = [
        np.argmax(shares) == len(one.source_words) - 1 - place
        for one in found
        for place, shares in enumerate(one.alignment[:-1])
    ]
    assert np.mean(on_the_diagonal) > 0.9


@pytest.mark.parametrize("cell", ["gru", "lstm", "rnn"])
def test_a_beam_of_one_is_greedy(cell):
    network, sources = random_network(model__encoder=cell), [[2, 3, 4, 11], [5], [9, 9]]
    expected = [greedy(network, source, 5) for source in sources]
    assert searched(network, sources, 5, 1) == expected
    assert len({tuple(row) for row in expected}) > 1


def test_a_wide_beam_finds_the_best_answer_of_all():
    network, sources = random_network(written=4), [[2, 3, 4], [7, 5], [11]]

    def mean_log_probability(source, pieces):
        target = [*pieces, END_ID]
        gains = tf.nn.log_softmax(forced_logits(network, source, target)).numpy()
        # An end that the limit forces costs nothing.
        return gains[range(len(target)), target][:3].sum() / len(target)

    answers = [list(row) for n in (1, 2, 3) for row in itertools.product([2, 3], repeat=n)]
    best = [max(answers, key=lambda row: mean_log_probability(source, row)) for source in sources]
    assert searched(network, sources, 3, 20) == best


def test_the_export_equals_the_trained_model(model, translator, tmp_path):
    write_model(model, tmp_path / "model.npz")
    network = read_model(tmp_path / "model.npz")
    texts = [source for source, _ in HELD_OUT[:3]]
    sources = PieceSplitter(model.outline.pieces).split(split_words(encode(texts)))[0].to_list()
    for source, found in zip(sources, translator.predict(texts, greedy=True), strict=True):
        written = tf.constant([greedy(network, source, 20)])
        assert found.output == join_pieces(model.outline.pieces, written)[0].numpy()[0].decode()
        attention = network(tf.constant([source]), written)["attention"][0]
        np.testing.assert_allclose(found.alignment, attention, atol=1e-5)
    written = tf.ragged.constant(searched(network, sources, 20, 3)).to_tensor()
    outputs = [text.decode() for text in join_pieces(model.outline.pieces, written)[0].numpy()]
    assert [found.output for found in translator.predict(texts)] == outputs


def test_odd_texts_are_aligned_word_by_word_alone_or_in_a_batch(translator):
    together = translator.predict(ODD_TEXTS)
    assert [found.truncated for found in together[:2] + together[3:]] == [False, False, True, True]
    assert (together[0].output, together[0].alignment) == ("", [])
    assert len(together[3].source_words) == 12
    for text, found in zip(ODD_TEXTS[1:], together[1:], strict=True):
        (alone,) = translator.predict([text])
        assert alone.output == found.output != ""
        np.testing.assert_allclose(alone.alignment, found.alignment, atol=1e-4)
        assert np.shape(found.alignment) == (len(found.output_words), len(found.source_words))
        np.testing.assert_allclose(np.sum(found.alignment, 1), 1, atol=1e-4)
        for whole, words in ((text, found.source_words), (found.output, found.output_words)):
            assert [whole[word.start : word.end] for word in words] == [w.text for w in words]
    assert translator.predict([]) == []


def test_without_attention_it_trains_on_one_fixed_context():
    config = pair_config(model__attention=False, model__encoder="lstm", training__epochs=2)
    fitted = fit_pairs(config, TRAIN[:300], TRAIN[:300])
    model, history = fitted.model, fitted.history.rounds[0]["epochs"]
    assert history[1]["validation"]["task_loss"] < history[0]["validation"]["task_loss"]
    outputs = model(tf.constant([[2, 3, 0], [4, 5, 6]]), tf.constant([[2, 3], [4, 5]]))
    np.testing.assert_allclose(outputs["attention"], [[[0.5, 0.5, 0]] * 2, [[1 / 3] * 3] * 2])


def test_the_loss_is_smoothed_cross_entropy_and_reaches_every_weight(model):
    network, rows = model, pair_rows(model, HELD_OUT[:4])
    (batch,) = rows.padded([np.arange(4)])
    with tf.GradientTape() as tape:
        losses = TeacherForcing(network, pair_config().supervision, 1.0).measure(batch)["loss"]
    gradients = tape.gradient(losses, [weight.value for weight in network.trainable_variables])
    assert all(np.any(tf.convert_to_tensor(gradient)) for gradient in gradients)
    for loss, ids, cut in zip(
        losses, rows.split(rows.per_word["id"]), rows.per_row["source_length"], strict=True
    ):
        logits = forced_logits(network, ids[:cut].tolist(), ids[cut:].tolist())
        smoothed = 0.9 * np.eye(network.written)[ids[cut:]] + 0.1 / network.written
        assert float(loss) == pytest.approx(-np.sum(smoothed * tf.nn.log_softmax(logits)), rel=1e-4)


def test_a_glossary_steers_the_alignment():
    """The full stop needs no source word, so only the glossary can send it to one."""
    configs = (pair_config(training__epochs=3, supervision__weight=w) for w in (1.0, 0.0))
    fits = (fit_pairs(config, TRAIN, HELD_OUT, {("five", "."): 1.0}) for config in configs)
    steered, free = (
        f.history.rounds[0]["epochs"][-1]["validation"]["attention_loss"] for f in fits
    )
    assert steered < free / 2


def test_a_round_decays_only_the_pairs_that_change_no_word(model):
    glossary = {("five", "."): 1.0, ("two", WORDS["two"]): 1.0}
    rows = pair_rows(model, TRAIN[:200], glossary)
    first, stop = rows.per_word["annotation"], model.outline.pieces.index(".") + END_ID + 1
    learner = PairLearner(model, rows, Plan.unjudged(200), pair_config(), Checkpoints(), {})
    verdict = learner.test(0, Verdict.untested(first, 5), "")
    is_stop = rows.per_word["id"] == stop
    assert verdict.annotation[(first > 0) & is_stop].mean() < 0.65
    assert verdict.annotation[(first > 0) & ~is_stop].mean() > 0.9
    assert set(verdict.annotation) == {0, 0.5, 1}


def test_a_pair_over_the_limit_is_cut_and_counted(model):
    rows = pair_rows(
        with_outline(model, max_words=3), [("one two", "Zwei Eins."), ("one " * 4, "Eins")]
    )
    assert rows.per_row["cut"].tolist() == [False, True]
    assert rows.per_row["source_length"].tolist() == [2, 3]
