import json

import numpy as np
import pytest
import tensorflow as tf
from safetensors.numpy import load_file
from scipy import special

from sana import SanaError
from sana.models.encoders.transformer.checkpoint import load_checkpoint
from sana.models.encoders.transformer.entity_tagger import EntityTagger
from sana.models.encoders.transformer.network import BertEncoder
from sana.models.encoders.transformer.word_pieces import WordPieces
from sana.models.training import train_model
from support import encoded, reviews, tiny_config, untrained, write_bert


def plain_bert(folder, ids):
    """One unpadded sequence, straight from the definition and the file's own tensors."""
    tensors = {
        k.removeprefix("bert."): v for k, v in load_file(folder / "model.safetensors").items()
    }

    def dense(values, name):
        name = f"encoder.layer.0.{name}"
        return values @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def norm(values, name):
        scores = (values - values.mean(1, keepdims=True)) / values.std(1, keepdims=True)
        return scores * tensors[f"{name}.LayerNorm.weight"] + tensors[f"{name}.LayerNorm.bias"]

    rows = {"word": [1, *ids, 2], "position": np.arange(len(ids) + 2), "token_type": [0]}
    states = sum(tensors[f"embeddings.{k}_embeddings.weight"][v] for k, v in rows.items())
    states = norm(states, "embeddings")
    parts = (np.hsplit(dense(states, f"attention.self.{p}"), 2) for p in ("query", "key", "value"))
    heads = [special.softmax(q @ k.T / 2, 1) @ v for q, k, v in zip(*parts, strict=True)]
    states += dense(np.hstack(heads), "attention.output.dense")
    states = norm(states, "encoder.layer.0.attention.output")
    inner = dense(states, "intermediate.dense")
    states += dense(inner * special.ndtr(inner), "output.dense")
    return norm(states, "encoder.layer.0.output")[1:-1]


@pytest.mark.parametrize("prefix", ["", "bert."])
def test_states_follow_the_definition_across_windows_words_and_padding(tmp_path, prefix):
    folder = write_bert(tmp_path / "bert", prefix=prefix)
    checkpoint = load_checkpoint(str(folder))
    encoder = BertEncoder(checkpoint.shape, window=6)
    encoder.set_weights(checkpoint.weights)
    ids = np.zeros((3, 5, 2), np.int32)
    ids[0, :2] = [[5, 6], [7, 0]]
    ids[2] = [[8, 0], [9, 0], [10, 11], [12, 0], [13, 0]]
    states = encoder(ids).numpy()
    short = plain_bert(folder, [4, 5, 6])
    np.testing.assert_allclose(states[0, :2], [short[:2].mean(0), short[2]], atol=1e-5)
    # Six pieces make two windows of three, and the third word lies across them.
    long = np.vstack([plain_bert(folder, [7, 8, 9]), plain_bert(folder, [10, 11, 12])])
    np.testing.assert_allclose(states[2], [*long[:2], long[2:4].mean(0), *long[4:]], atol=1e-5)
    assert not states[1].any()


def test_word_pieces(tmp_path):
    shape = load_checkpoint(str(write_bert(tmp_path / "bert"))).shape
    ids = WordPieces(shape).ids(tf.constant(["Films", "CAFÉ", "a't", "zzz", "\u0301"])).numpy()
    pieces = [" ".join(shape.pieces[i - 1] for i in row if i) for row in ids]
    assert pieces == ["film ##s", "cafe", "a ' t", "[UNK]", "[UNK]"]


def test_entities_are_whole_words(tmp_path):
    folder = write_bert(tmp_path / "ner", tags=["O", "B-PER"], lower_case=False)
    texts = ["so Adas film was " + "very " * 20 + "Bo", "", "the plot"]
    assert EntityTagger(str(folder), 50).spans(texts) == [[[3, 7], [117, 119]], [], []]
    with pytest.raises(SanaError, match="not a named-entity model"):
        EntityTagger(str(write_bert(tmp_path / "plain")), 50)


@pytest.mark.parametrize("rate", [0.0, 0.01])
def test_pretrained_weights_have_their_own_learning_rate(tmp_path, rate):
    config = tiny_config(
        model__encoder="bert",
        model__pretrained=str(write_bert(tmp_path / "bert")),
        training__pretrained_learning_rate=rate,
        training__schedule="linear",
        training__epochs=1,
    )
    model = untrained(config)
    rows = encoded(model, reviews(64))
    before, after = model.network(), train_model(model, rows, rows, config)[0].network()
    for part, moves in (("encoder", rate > 0), ("head", True)):
        pairs = zip(*(getattr(n, part).get_weights() for n in (before, after)), strict=True)
        assert {not np.array_equal(*pair) for pair in pairs} == {moves}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", json.dumps({"model_type": "roberta"}), 'model_type is "roberta"'),
        ("vocab.txt", "a\nb\n", r"lacks \[CLS\]"),
        ("model.safetensors", "cut short", "damaged"),
        ("model.safetensors", None, "never opened"),
    ],
)
def test_unsuitable_checkpoints(tmp_path, name, content, message):
    path = write_bert(tmp_path / "bert") / name
    path.write_text(content) if content else path.unlink()
    with pytest.raises(SanaError, match=message):
        load_checkpoint(str(path.parent))


def test_a_name_that_is_neither_a_folder_nor_a_model():
    with pytest.raises(SanaError, match="is not a folder"):
        load_checkpoint("/no/such/folder")
