import json
import shutil

import keras
import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf
from safetensors.numpy import load_file, save_file
from scipy import special
from tensorflow.core.protobuf import saved_model_pb2
from tiny_checkpoints import (
    FAMILIES,
    POSITIONS,
    add_modules,
    first_position,
    layer_names,
    write_checkpoint,
)

from sana import SanaError
from sana.corpus.words import encode, split_words
from sana.models.encoders.transformer import network
from sana.models.encoders.transformer.checkpoint import BertShape, folder_digest, load_checkpoint
from sana.models.encoders.transformer.entity_tagger import EntityTagger
from sana.models.encoders.transformer.network import BertEncoder
from sana.models.encoders.transformer.word_pieces import MAX_PIECES, make_tokenizer

# Two words, no word, and six pieces in five words.
IDS = np.zeros((3, 5, 2), np.int32)
IDS[0, :2] = [[7, 8], [9, 0]]
IDS[2] = [[10, 0], [11, 0], [12, 13], [14, 0], [15, 0]]


def load(folder, window=6, **options):
    checkpoint = load_checkpoint(str(folder))
    encoder = BertEncoder(checkpoint.shape, window, **options)
    encoder.set_weights(checkpoint.weights)
    return checkpoint.shape, encoder


def plain_states(folder, family, ids, places=None):
    """One unpadded window of ids counted from 0, from the definition and the file's own tensors."""
    tensors = load_file(folder / "model.safetensors")
    *projections, merge, first_norm, widen, narrow, last_norm = layer_names(family)

    def dense(values, name):
        return values @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def norm(values, name):
        scores = (values - values.mean(1, keepdims=True)) / values.std(1, keepdims=True)
        return scores * tensors[f"{name}.weight"] + tensors[f"{name}.bias"]

    order = np.arange(len(ids))
    places = order if places is None else np.array(places)
    states = tensors["embeddings.word_embeddings.weight"][ids]
    states += tensors["embeddings.position_embeddings.weight"][places + first_position(family)]
    states += tensors.get("embeddings.token_type_embeddings.weight", [0])[0]
    states = norm(states, "embeddings.LayerNorm")
    ahead = order - order[:, None]  # Distances below 8 have a bucket each.
    biases = tensors.get("encoder.relative_attention_bias.weight", np.zeros((32, 2)))
    biases = biases.T[:, abs(ahead) + 16 * (ahead > 0)]
    parts = zip(*(np.hsplit(dense(states, name), 2) for name in projections), biases, strict=True)
    heads = [special.softmax(q @ k.T / 2 + bias, 1) @ v for q, k, v, bias in parts]
    states = norm(states + dense(np.hstack(heads), merge), first_norm)
    inner = dense(states, widen)
    return norm(states + dense(inner * special.ndtr(inner), narrow), last_norm)


def pieces_of(shape, text):
    ids = make_tokenizer(shape).ids(split_words(encode([text])).typed().values).numpy()
    return [" ".join(shape.pieces[i - 1] for i in row if i) for row in ids]


@pytest.mark.parametrize("family", FAMILIES)
def test_states_follow_the_definition_across_windows_words_and_padding(tmp_path, family):
    folder = write_checkpoint(tmp_path / "model", family)
    states = load(folder)[1](IDS).numpy()
    start, end = (1, 2) if family in ("bert", "distilbert") else (0, 2)
    short, *long = (
        plain_states(folder, family, [start, *ids, end])[1:-1]
        for ids in ([6, 7, 8], [9, 10, 11], [12, 13, 14])
    )
    np.testing.assert_allclose(states[0, :2], [short[:2].mean(0), short[2]], atol=1e-5)
    # Six pieces make two windows of three, and the third word lies across them.
    long = np.vstack(long)
    np.testing.assert_allclose(states[2], [*long[:2], long[2:4].mean(0), *long[4:]], atol=1e-5)
    assert not states[1].any()


def test_words_without_spaces_share_the_longer_pieces_of_a_unigram_model(tmp_path):
    folder = write_checkpoint(tmp_path / "model", "multilingual-minilm")
    shape, encoder = load(folder, 12)
    tokenizer = make_tokenizer(shape)
    tf.random.set_seed(0)  # This clears the kernels, and any resource that one of them owns.
    ids = tokenizer.ids(tf.constant([" film", "电", "影", "好", "☃"]))[None]
    whole = [shape.pieces.index(p) for p in ["<s>", "▁film", "电影", "好", "<unk>", "</s>"]]
    expected = plain_states(folder, "bert", whole)
    np.testing.assert_allclose(encoder(ids)[0], expected[[1, 2, 2, 3, 4]], atol=1e-5)
    shared = load(folder, 12, share_specials=True)[1](ids)
    np.testing.assert_allclose(np.mean(shared[0], 0), expected.mean(0), atol=1e-5)


def test_the_prompt_leads_every_window_and_is_shared_among_the_words(tmp_path):
    folder = write_checkpoint(tmp_path / "model", prompt="query: ")
    shape, encoder = load(folder, window=7)
    opening = [shape.pieces.index(piece) for piece in ("[CLS]", "query", ":")]
    long = [
        plain_states(folder, "bert", [*opening, *ids, 2]) for ids in ([9, 10, 11], [12, 13, 14])
    ]
    np.testing.assert_allclose(encoder(IDS)[2, -2:], long[1][4:6], atol=1e-5)

    shared = load(folder, window=7, share_specials=True)[1](IDS).numpy()
    np.testing.assert_allclose(shared[2].mean(0), np.vstack(long).mean(0), atol=1e-5)
    short = plain_states(folder, "bert", [*opening, 6, 7, 8, 2])
    share = short[[0, 1, 2, 6]].sum(0) / 2
    expected = np.array([short[3:5].sum(0) + share, short[5] + share]) * 2 / 7
    np.testing.assert_allclose(shared[0, :2], expected, atol=1e-5)
    assert not shared[0, 2:].any()
    assert not shared[1].any()


@pytest.mark.parametrize("name", ["E5-small-v2", "models--intfloat--e5-small-v2/snapshots/0a1b"])
def test_e5_skips_its_favourite_positions_only_in_a_text_of_several_windows(tmp_path, name):
    folder = write_checkpoint(tmp_path / name)
    shape, encoder = load(folder, window=7)
    opening = [shape.pieces.index(piece) for piece in ("[CLS]", "query", ":")]
    states = encoder(IDS).numpy()
    last = POSITIONS - 1  # The jump is as long as a tiny model allows.
    places = [0, 1, 2, *range(last - 3, last + 1)]
    long = plain_states(folder, "bert", [*opening, 12, 13, 14, 2], places)
    np.testing.assert_allclose(states[2, -2:], long[4:6], atol=1e-5)
    short = plain_states(folder, "bert", [*opening, 6, 7, 8, 2])
    np.testing.assert_allclose(states[0, 1], short[5], atol=1e-5)


@pytest.mark.parametrize("widths", [[], [5], [11, 3]])
@pytest.mark.parametrize("pooling", ["mean", "cls"])
def test_the_mean_of_the_words_is_the_state_that_the_modules_give(tmp_path, pooling, widths):
    folder = write_checkpoint(tmp_path / "model")
    before, plain = folder_digest(str(folder)), load(folder, share_specials=True)[1](IDS).numpy()
    shape, encoder = load(add_modules(folder, pooling, widths), share_specials=True)
    assert folder_digest(str(folder)) != before

    def pooled(*windows):
        tokens = [plain_states(folder, "bert", [1, *ids, 2]) for ids in windows]
        state = np.mean([own[0] if pooling == "cls" else own.mean(0) for own in tokens], 0)
        for path in sorted(folder.glob("*_Dense/model.safetensors")):
            state = load_file(path)["linear.weight"] @ state + load_file(path)["linear.bias"]
        return state

    states = tf.function(encoder, [tf.TensorSpec([None] * 3, tf.int32)])(IDS).numpy()
    assert states.shape == (3, 5, shape.features)
    np.testing.assert_allclose(states[0, :2].mean(0), pooled([6, 7, 8]), atol=1e-4)
    np.testing.assert_allclose(states[2].mean(0), pooled([9, 10, 11], [12, 13, 14]), atol=1e-4)
    assert not states[0, 2:].any()
    assert not states[1].any()
    if not widths:  # Words still differ from each other as much.
        np.testing.assert_allclose(np.diff(states[2], axis=0), np.diff(plain[2], axis=0), atol=1e-5)


@pytest.mark.parametrize(
    ("options", "edit", "message"),
    [
        (["max"], None, 'pools by "max"'),
        (["mean cls"], None, 'pools by "mean and cls"'),
        (["cls", [5], "Tanh"], None, 'applies "Tanh"'),
        (["cls", [5]], ("modules.json", "models.Dense", "models.LSTM"), "Pooling LSTM"),
        (["cls"], ("modules.json", '"1_Pooling"', '"../x"'), "no folder in it"),
        (["cls"], ("modules.json", '"1_Pooling"', '"gone"'), "lacks gone/config.json"),
        (["mean"], ("1_Pooling/config.json", "{", '{"include_prompt": false,'), "its prompt"),
        (["cls", [5]], ("2_Dense/config.json", "5", "6"), "gives 5 values, not 6"),
    ],
)
def test_modules_that_cannot_be_followed_exactly_are_refused(tmp_path, options, edit, message):
    folder = add_modules(write_checkpoint(tmp_path / "model", prompt="query: "), *options)
    if edit:
        (folder / edit[0]).write_text((folder / edit[0]).read_text().replace(*edit[1:]))
    with pytest.raises(SanaError, match=message):
        load_checkpoint(str(folder))


@pytest.mark.parametrize("family", ["mpnet", "xlm-roberta"])
def test_groups_batches_and_tracing_change_nothing(tmp_path, monkeypatch, family):
    monkeypatch.setattr(network, "_CPU_GROUP", 16)
    _, encoder = load(write_checkpoint(tmp_path / "model", family), 12, share_specials=True)
    traced = tf.function(encoder, [tf.TensorSpec([None] * 3, tf.int32)], autograph=False)
    ids = np.random.default_rng(0).integers(5, 20, (6, 25, 1), np.int32)
    ids[np.arange(25) >= np.c_[[2, 25, 0, 9, 1, 3]]] = 0
    alone = np.vstack([encoder(row[None]) for row in ids])
    np.testing.assert_allclose(traced(ids), alone, atol=1e-5)
    for empty in (ids[:0], ids[:, :0], ids * 0):
        for states in (traced(empty), encoder(empty, dropout_seed=tf.constant([1, 2]))):
            np.testing.assert_array_equal(states, np.zeros((*empty.shape[:2], 8)))


@pytest.mark.parametrize(("family", "seed"), [("mpnet", None), ("xlm-roberta", [1, 2])])
def test_gradients_reach_every_weight(tmp_path, family, seed):
    _, encoder = load(write_checkpoint(tmp_path / "model", family), share_specials=True)

    @tf.function(autograph=False)
    def gradients(ids):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.sin(encoder(ids, dropout_seed=seed and tf.constant(seed))))
        return [tf.norm(tf.convert_to_tensor(g)) for g in tape.gradient(loss, encoder.weights)]

    assert all(0 < norm < np.inf for norm in gradients(IDS))


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        ("bert", ["film ##s", "cafe", "a ' t", ":", "film", "[UNK]"]),
        ("mpnet", ["film ##s", "cafe", "a ' t", ":", "film", "[UNK]"]),
        ("xlm-roberta", ["▁film s", "▁ <unk> a f <unk>", "▁a ' t", ":", "f i l m", "▁ <unk>"]),
        ("roberta", ["Ġfilm s", "Ġ C a f Ã ©", "Ġa 't", ":", "f i l m", "Ġ Ì ģ"]),
    ],
)
def test_pieces(tmp_path, family, expected):
    shape = load_checkpoint(str(write_checkpoint(tmp_path / "model", family))).shape
    assert pieces_of(shape, "films Café a't:film \u0301") == expected
    tokenizer = make_tokenizer(shape)
    assert tokenizer.ids(tf.constant([], tf.string)).shape == (0, MAX_PIECES)
    assert np.all(tokenizer.ids(tf.constant(["", " ", "ab" * 500, b"\xff"]))[:, 0])


@pytest.mark.parametrize("family", ["bert", "xlm-roberta", "roberta"])
def test_an_export_needs_no_checkpoint_and_only_servable_ops(tmp_path, family):
    shape, encoder = load(write_checkpoint(tmp_path / "model", family, prompt="query: "))
    tokenizer, words = make_tokenizer(shape), [" the", " films", ":", " Ada"]

    def states(words):
        return encoder(tokenizer.ids(words)[None])

    archive = keras.export.ExportArchive()
    for resource in (encoder, *tokenizer.resources):
        archive.track(resource)
    archive.add_endpoint("serve", states, [tf.TensorSpec([None], tf.string)])
    archive.write_out(str(tmp_path / "export"), verbose=False)
    shutil.rmtree(tmp_path / "model")
    expected = states(tf.constant(words))
    reloaded = tf.saved_model.load(tmp_path / "export")
    np.testing.assert_allclose(reloaded.serve(words), expected, atol=1e-5)
    # A session loads the model as TF Serving does.
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], str(tmp_path / "export"))
        signature = graph.signature_def["serve"]
        served = session.run(
            signature.outputs["output_0"].name, {signature.inputs["words"].name: words}
        )
    np.testing.assert_allclose(served, expected, atol=1e-5)
    saved = saved_model_pb2.SavedModel.FromString((tmp_path / "export/saved_model.pb").read_bytes())
    ops = {op.name for op in saved.meta_graphs[0].meta_info_def.stripped_op_list.op}
    text_ops = {"SentencepieceOp", "SentencepieceTokenizeOp"}
    if family == "xlm-roberta":
        text_ops |= {"SentencepieceIdToStringOp", "SentencepieceTokenizeWithOffsetsOp"}
    if family == "bert":
        text_ops = {"NormalizeUTF8", "WordpieceTokenizeWithOffsets"}
    assert {op for op in ops if not hasattr(tf.raw_ops, op) or "Xla" in op} == text_ops


def test_facts_round_trip_and_older_ones_still_load(tmp_path):
    shape = load_checkpoint(str(write_checkpoint(tmp_path / "xlm", "xlm-roberta"))).shape
    assert BertShape(**json.loads(json.dumps(vars(shape)))) == shape
    shape = load_checkpoint(str(write_checkpoint(tmp_path / "bert"))).shape
    older = "layers width heads inner_width positions activation epsilon lower_case strip_accents"
    assert BertShape(**{key: vars(shape)[key] for key in [*older.split(), "pieces"]}) == shape


def word_piece_file(lowercase):
    normalizer = {"type": "BertNormalizer", "lowercase": lowercase, "strip_accents": None}
    return {"normalizer": normalizer, "model": {"continuing_subword_prefix": "##"}}


@pytest.mark.parametrize(
    ("capitals", "files", "lower_case"),
    [
        (True, {}, False),
        (False, {}, True),
        (True, {"tokenizer_config": {"model_max_length": 512}}, False),
        (False, {"tokenizer": word_piece_file(False)}, False),
        (True, {"tokenizer": word_piece_file(True)}, True),
        (True, {"tokenizer": word_piece_file(True) | {"normalizer": None}}, False),
        (
            True,
            {"tokenizer": word_piece_file(True), "tokenizer_config": {"do_lower_case": False}},
            False,
        ),
        (True, {"sentence_bert_config": {"do_lower_case": True}}, True),
        (False, {"sentence_bert_config": {"do_lower_case": False}}, True),
    ],
)
def test_case_is_kept_unless_the_checkpoint_is_uncased(tmp_path, capitals, files, lower_case):
    folder = write_checkpoint(tmp_path / "model", lower_case=not capitals)
    (folder / "tokenizer_config.json").unlink()
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    assert load_checkpoint(str(folder)).shape.lower_case == lower_case


@pytest.mark.parametrize(
    ("name", "prompts", "expected"),
    [
        ("e5-small-v2", {}, "query: "),
        ("models--intfloat--multilingual-e5-base/snapshots/0a1b", {}, "query: "),
        ("e5-small-trials/minilm", {}, ""),
        ("model", {"query": "q: ", "passage": "p: "}, "q: "),
        ("model", {"query": "Search for: ", "document": ""}, ""),
        ("model", {"query": "q: ", "passage": "p: ", "Classification": "c: "}, "c: "),
    ],
)
def test_which_prompt(tmp_path, name, prompts, expected):
    folder = write_checkpoint(tmp_path / name)
    before = folder_digest(str(folder))
    (folder / "config_sentence_transformers.json").write_text(json.dumps({"prompts": prompts}))
    assert load_checkpoint(str(folder)).shape.prompt == expected
    assert folder_digest(str(folder)) != before


def test_prefixed_names_and_bfloat16(tmp_path):
    plain = load_checkpoint(str(write_checkpoint(tmp_path / "plain")))
    path = write_checkpoint(tmp_path / "other", prefix="bert.") / "model.safetensors"
    save_file({k: v.astype(ml_dtypes.bfloat16) for k, v in load_file(path).items()}, path)
    for pair in zip(plain.weights, load_checkpoint(str(path.parent)).weights, strict=True):
        np.testing.assert_allclose(*pair, rtol=0.01, atol=0.001)


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_entities_are_whole_words(tmp_path, family):
    folder = write_checkpoint(tmp_path / "ner", family, tags=["O", "B-PER"], lower_case=False)
    texts = ["so Adas film was " + "very " * 20 + "Bo", "", "the plot"]
    assert EntityTagger(str(folder), 50).spans(texts) == [[[3, 7], [117, 119]], [], []]
    with pytest.raises(SanaError, match="not a named-entity model"):
        EntityTagger(str(write_checkpoint(tmp_path / "plain")), 50)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", json.dumps({"model_type": "t5"}), 'model_type is "t5", not "bert"'),
        ("config.json", "{}", "does not give 'num_hidden_layers'"),
        ("vocab.txt", "a\nb\n", r"lacks \[CLS\]"),
        ("vocab.txt", None, "neither tokenizer.json nor vocab.txt"),
        ("tokenizer.json", json.dumps({"model": {"type": "WordLevel"}}), "WordLevel"),
        ("model.safetensors", "cut short", "damaged"),
        ("model.safetensors", None, "never opened"),
    ],
)
def test_unsuitable_checkpoints(tmp_path, name, content, message):
    path = write_checkpoint(tmp_path / "bert") / name
    path.write_text(content) if content else path.unlink()
    with pytest.raises(SanaError, match=message):
        load_checkpoint(str(path.parent))


def test_a_name_that_is_neither_a_folder_nor_a_model():
    with pytest.raises(SanaError, match="is not a folder"):
        load_checkpoint("/no/such/folder")
