"""A wheel's runtime against the graph, for every family of encoder and every kind of answer."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from sentencepiece import SentencePieceProcessor
from tiny_checkpoints import add_modules, write_checkpoint
from wheel_install import assert_close

from sana.core.config import ModelSettings
from sana.core.errors import BadInputError
from sana.corpus.lexicons.phrases import folded_phrases
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.words import encode, split_texts
from sana.models.classifier.calibration import Calibration
from sana.models.classifier.familiarity import Familiarity
from sana.models.classifier.list_path import ListPath
from sana.models.classifier.ngram_features import slot_keys, word_hashes
from sana.models.classifier.ngram_path import NgramPath
from sana.models.classifier.outline import Outline
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.encoders.encoder import Blueprint, Hints, encoder_class
from sana.models.encoders.transformer.checkpoint import checkpoint_shape
from sana.models.encoders.transformer.sentence_pieces import SentencePieces
from sana.serving.portable.model_parts import write_parts
from sana.serving.portable.quantising import quantised_kernel
from sana.serving.portable.runtime.model import Model
from sana.serving.runtime.live_predictor import LivePredictor
from support import CUES, FILLER

CLASSES = ["a", "b", "c"]
WORDS = [
    *FILLER,
    *CUES["pos"],
    "Ada",
    "CAFÉS",
    "don't",
    "very-good",
    "!",
    "电影好",
    "😀",
    "$5",
    "12",
]
WORDS += ["stories", "<b>", "won&#39;t", "ord-77", "badly", "x" * 30, "a\u200bb", "ΟΔΟΣ", "zzqx"]
VOTERS = ["good", "very good", "stor*", "the ... film", "<number>", r"/ord-\d+/", "superb", "good"]
STEERED = WordList(ignored=["scene", "so very", "act*", "<money>"])
RULED = replace(STEERED, binding=[("ada ... <money>", "b"), ("superb", "c"), ("zzqx", "a")])
# Each has a family, and what else sets it apart.
KINDS = {
    "bert": {"name": "e5-small-v2", "window": 9, "word_list": RULED, "abstain_below": 0.6},
    "distilbert": {"centred": False, "lower_case": False, "splitter": 1, "job": {"b": 0.2}},
    "mpnet": {"modules": ("cls", [6]), "attention": False},
    "xlm-roberta": {
        "multi_label": True,
        "word_list": RULED,
        "job": {"a": 0.9},
        "abstain_below": 0.6,
    },
    "multilingual-minilm": {"encoder": "static", "word_list": STEERED},
    "roberta": {"multi_label": True, "modules": ("mean", [])},
}


def random_texts(count, seed):
    generator = random.Random(seed)
    sizes = generator.choices([0, 1, 2, 5, 9, 14, 31, 70], k=count)
    return [generator.choice([" ", " ", ""]).join(generator.choices(WORDS, k=n)) for n in sizes]


def odd_texts(count):
    """Known words beside accents, punctuation, capitals and any other character."""
    generator, marks = random.Random(0), "\u0301\u0323\xad\u200d'’.¿ÉİΣ²電 "
    anything = [chr(generator.randrange(0x2FFFF)) for _ in range(30)]
    return ["".join(generator.choices([*WORDS, *marks * 3, *anything], k=8)) for _ in range(count)]


def random_model(folder, family, kind):
    """Every part has weights that matter, which a tiny model's training would not give."""
    write_checkpoint(folder, family, lower_case=kind.get("lower_case", True))
    if "modules" in kind:
        add_modules(folder, *kind["modules"])
    settings = ModelSettings(
        encoder=kind.get("encoder", "bert"),
        pretrained=str(folder),
        attention=kind.get("attention", True),
        attended_words=30,
        window=kind.get("window", 128),
    )
    blueprint = Blueprint(settings, [], centred=kind.get("centred", True))
    outline = Outline(
        classes=CLASSES,
        multi_label=kind.get("multi_label", False),
        max_words=60,
        word_list=kind.get("word_list", WordList()),
        class_of_side=dict(zip(CLASSES, CLASSES, strict=True)),
        splitter=kind.get("splitter", 2),
        spreads=blueprint.centred,
    )
    model = TextClassifier(encoder_class(settings.encoder).start(blueprint, Hints()), outline)
    generator = np.random.default_rng(0)

    def normal(*shape):
        return generator.normal(0, 0.5, shape).astype(np.float32)

    centre = [model.centre] if model.is_centred else []
    for weight in [*model.attention.weights, *model.head.weights, *centre]:
        weight.assign(normal(*weight.shape))
    words = split_texts(random_texts(12, seed=1)).folded
    hashes = word_hashes(words.values)
    keys = np.unique(slot_keys(hashes, words.value_rowids()))[1::2]
    ngrams = NgramPath(keys, 1 + np.abs(normal(len(keys))), normal(len(keys), 3), normal(3))
    listed = None
    if "word_list" in kind:
        phrases, sizes = np.array(folded_phrases(VOTERS)), np.abs(normal(len(VOTERS)))
        listed = ListPath(phrases, np.arange(len(VOTERS)) % 3, sizes, np.float32(0.7), normal(3))
        groups = normal(4, model.encoder.features)
        groups /= np.linalg.norm(groups, axis=1, keepdims=True)
        model.familiarity = Familiarity(
            np.unique(hashes[:, 0])[::2], np.float32(0.5), groups, np.float32(0.2)
        )
    model.complete(
        ngrams, Calibration(1.5, 0.8, [0.1, 0, -0.2], [0.5, 0.3, 0.6], kind.get("job", {})), listed
    )
    return model


@pytest.fixture(scope="module", params=KINDS)
def twins(request, tmp_path_factory):
    folder, kind = tmp_path_factory.mktemp("twins"), KINDS[request.param]
    model = random_model(folder / kind.get("name", "checkpoint"), request.param, kind)
    graph = LivePredictor(model, kind.get("abstain_below", 0.0))
    write_parts(model, graph._info, folder / "float32")
    write_parts(model, graph._info, folder / "int8", random_texts(20, seed=4))
    return graph, Model(folder / "float32"), Model(folder / "int8"), kind


def test_predictions_are_the_graphs(twins):
    (graph, wheel, _, kind), texts = twins, random_texts(120, seed=2) + odd_texts(60)
    for all_classes in [False, True] if "word_list" in kind else [False]:
        ours, theirs = (model.predict(texts, all_classes=all_classes) for model in (wheel, graph))
        assert_close([answer.to_dict() for answer in ours], [answer.to_dict() for answer in theirs])
    expected = [list(answer.probabilities.values()) for answer in theirs]
    np.testing.assert_allclose(wheel.probabilities(texts), expected, atol=1e-4)
    varying = ["label", "truncated", "blank", *["abstained", "rule"] * ("abstain_below" in kind)]
    for field in varying + ["unfamiliar"] * ("word_list" in kind):
        assert len({getattr(answer, field) for answer in ours}) > 1, field


def test_int8_is_close_and_no_answer_depends_on_its_batch(twins):
    (_, wheel, int8, _), texts = twins, random_texts(30, seed=3)
    together = int8.probabilities(texts)
    assert 0 < np.abs(together - wheel.probabilities(texts)).mean() < 0.01
    with ThreadPoolExecutor(4) as pool:
        alone = pool.map(pickle.loads(pickle.dumps(int8)).probabilities, [[t] for t in texts])
    np.testing.assert_allclose(np.concatenate(list(alone)), together, atol=1e-5)


def test_no_texts_and_wrong_ones(twins):
    wheel = twins[1]
    assert wheel.predict([]) == []
    assert wheel.probabilities(iter([])).shape == (0, 3)
    assert wheel.predict([""])[0].blank
    for wrong in ("one string", ["a", None]):
        with pytest.raises(BadInputError):
            wheel.predict(wrong)


def test_sentencepiece_breaks_ties_as_the_graph_does(tmp_path):
    generator, pieces = random.Random(0), ["<unk>", "a", "aa", "aaa", "b", "bb"]
    shape = checkpoint_shape(str(write_checkpoint(tmp_path / "checkpoint", "xlm-roberta")))
    scores = [0, *(generator.uniform(-9, -7) for _ in pieces[1:])]
    graph = SentencePieces(replace(shape, pieces=pieces, scores=scores))
    words = ["".join(generator.choices("aab", k=12)) for _ in range(200)]
    library = SentencePieceProcessor(model_proto=graph.resource.proto)
    assert library.encode(words) == graph.cut(encode(words)).to_list()


def test_int8_products_cannot_saturate_16_bits():
    kernel = np.random.default_rng(0).normal(size=(65, 200)).astype(np.float32)
    rounded, scales = quantised_kernel(kernel)
    assert np.abs(rounded[:-1].reshape(-1, 2, 200).sum(1, int)).max() * 255 < 2**15
    assert np.all(np.abs(rounded * scales - kernel) <= 0.501 * scales)
