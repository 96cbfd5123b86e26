"""Writes a classifier as the facts and arrays that a wheel's runtime reads.

This is all that a wheel holds of a run. No word of the training texts is written.
"""

import json
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any, cast

import numpy as np

from sana.corpus.lexicons.ignoring import ignored_phrases
from sana.corpus.lexicons.patterns import is_pattern_key
from sana.corpus.lexicons.phrases import PhraseTable
from sana.corpus.lexicons.plain_matching import PlainPatterns
from sana.corpus.words import by_row, split_texts
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.encoders.static import StaticEncoder
from sana.models.encoders.transformer import piece_rules
from sana.models.encoders.transformer.encoder import TransformerEncoder
from sana.models.encoders.transformer.network import distance_buckets
from sana.models.encoders.transformer.sentence_pieces import SentencePieces
from sana.models.encoders.transformer.shape import BertShape
from sana.serving.model_info import MAX_CONTRIBUTIONS, TOO_MUCH_EVIDENCE
from sana.serving.portable.onnx_network import write_network
from sana.serving.portable.quantising import quantised_rows
from sana.serving.portable.runtime import parts
from sana.serving.portable.runtime.fingerprints import fingerprints
from sana.serving.portable.runtime.parts import Facts
from sana.serving.portable.runtime.phrases import TRIE_ARRAYS
from sana.serving.portable.runtime.transformer import network_inputs
from sana.serving.portable.unicode_tables import python_pattern, splitter_facts

_SAMPLE_WINDOWS, _SAMPLE_WORDS = 40, 100
_ANSWERING = ("classes", "thresholds", "f1_thresholds", "job_thresholds", "abstain_below")


def write_parts(
    model: TextClassifier, info: Facts, folder: Path, int8_texts: Sequence[str] = ()
) -> Facts:
    """`info` is what the model's export says of itself. Returns the facts that are written.

    Given `int8_texts`, the encoder is quantised, with scales that suit such texts.
    """
    writer, outline = _Writer(folder, int8_texts), model.outline
    writer.facts = {key: info[key] for key in _ANSWERING if key in info} | {
        "format_version": parts.FORMAT_VERSION,
        "max_words": outline.max_words,
        "attended_words": model.settings.attended_words,
        "spreads": outline.spreads,
        "max_contributions": MAX_CONTRIBUTIONS,
        "too_much_evidence": TOO_MUCH_EVIDENCE,
        "splitter": splitter_facts(outline.splitter),
    }
    writer.tokenizer(shape := BertShape(**model.encoder.blueprint.shape))
    if isinstance(model.encoder, StaticEncoder):
        writer.piece_table(model.encoder.table.numpy())
    else:
        writer.transformer(cast(TransformerEncoder, model.encoder), shape)
    writer.paths(model)
    writer.word_list(model)
    (folder / parts.FACTS_FILE).write_text(json.dumps(writer.facts), "utf-8")
    return writer.facts


class _Writer:
    def __init__(self, folder: Path, int8_texts: Sequence[str]):
        folder.mkdir(parents=True)
        self._folder, self._int8_texts = folder, int8_texts
        self.facts: Facts = {}

    def save(self, name: str, values: Any) -> None:
        np.save(self._folder / f"{name}.npy", np.ascontiguousarray(values))

    def tokenizer(self, shape: BertShape) -> None:
        facts = self.facts["tokenizer"] = {
            "kind": shape.tokenizer,
            "lower_case": shape.lower_case,
            "strip_accents": shape.strip_accents,
            "unknown": shape.pieces.index(shape.unknown_piece),
        }
        for name in ("accent", "unseen", "punctuation", "part"):
            facts[name] = python_pattern(getattr(piece_rules, name.upper()))
        if shape.tokenizer == "wordpiece":
            facts["pieces"] = shape.pieces
        else:
            (self._folder / parts.PIECES_FILE).write_bytes(SentencePieces(shape).resource.proto)

    def piece_table(self, table: np.ndarray) -> None:
        if self._int8_texts:
            table, scales = quantised_rows(table)
            self.save("pieces.scales", scales)
        self.save("pieces.vectors", table)

    def transformer(self, encoder: TransformerEncoder, shape: BertShape) -> None:
        network = encoder.network
        self.facts["transformer"] = {
            "features": shape.features,
            "window": network.window,
            "opening": network.opening_ids,
            "skipped": network.skipped,
            "end": network.end_id,
            "share_specials": network.share_specials,
            "pools_first_token": network.pools_first_token,
        }
        weights, distances = network.get_weights(), None
        self.piece_table(pieces := weights[0])
        self.save("positions", positions := weights[1])
        if network.distance_biases is not None:
            biases = network.distance_biases.numpy()
            self.save("distances", distances := biases[distance_buckets(len(biases))].T)
        for name, weight in zip(("kernel", "bias"), network.projection or (), strict=False):
            self.save(f"projection.{name}", weight.numpy())
        windows = _first_windows(encoder, self._int8_texts[:_SAMPLE_WINDOWS])
        samples = [network_inputs(pieces[ids], positions, distances) for ids in windows]
        write_network(shape, weights, self._folder / parts.NETWORK_FILE, samples)

    def paths(self, model: TextClassifier) -> None:
        def calibrated(kernel: np.ndarray, scale: float) -> np.ndarray:
            shared = 0 if model.outline.multi_label else kernel.mean(1, keepdims=True)
            return (scale * (kernel - shared)).astype(np.float32)

        self.save("bias", model.bias)
        self.save("head", calibrated(model.head.kernel.numpy(), model.calibration.attention))
        for index, weight in enumerate(model.attention.get_weights()):
            self.save(f"attention.{index}", weight)
        if model.is_centred:
            self.save("centre", model.centre.numpy())
        if ngrams := model.ngrams:
            self.save("ngrams.keys", ngrams.keys)
            self.save("ngrams.rarity", ngrams.rarity)
            self.save("ngrams.kernel", calibrated(ngrams.kernel, model.calibration.ngrams))
        if familiarity := model.familiarity:
            self.save("familiar.words", familiarity.words)
            self.save("familiar.groups", familiarity.groups)
            self.facts["familiarity"] = {
                "most_unknown": float(familiarity.most_unknown),
                "least_cosine": float(familiarity.least_cosine),
                "fewest_words": float(familiarity.fewest_words),
                "letter": python_pattern(r"\p{L}"),
            }

    def word_list(self, model: TextClassifier) -> None:
        outline, rules, listed = model.outline, model.rules, model.listed
        self.facts["rules"] = {"entries": rules.entries, "classes": rules.classes}
        if ignored := ignored_phrases(outline.word_list, outline.splitter):
            self._entries("ignored", ignored, None, outline.word_list.literal)
        if rules.entries:
            self._entries("binding", rules.phrases, outline.max_words)
        if listed:
            self._entries("voting", listed.phrases.tolist(), outline.max_words)
            self.save("votes.classes", listed.classes)
            self.save("votes.sizes", listed.votes)
            self.facts["vote_scale"] = float(listed.scale)

    def _entries(
        self, name: str, phrases: Sequence[str], limit: int | None, literal: bool = False
    ) -> None:
        is_pattern = np.array(list(map(is_pattern_key, phrases)), bool)
        keys = list(compress(phrases, is_pattern))
        self.facts[name] = {"patterns": keys, "limit": limit}
        self.save(f"{name}.is_pattern", is_pattern)
        self._phrases(f"{name}.plain", PhraseTable(list(compress(phrases, ~is_pattern)), literal))
        self._phrases(f"{name}.pieces", PhraseTable(PlainPatterns(keys, limit).phrases))

    def _phrases(self, name: str, table: PhraseTable) -> None:
        """The words are hashed, since a wildcard's are those that fit it in the training texts."""
        hashes = fingerprints([word.encode() for word in table.words])
        self.facts[name] = {"base": table.base, "stem_sizes": table.stem_sizes}
        self.save(f"{name}.hashes", np.sort(hashes))
        self.save(f"{name}.ids", table.base - len(hashes) + hashes.argsort())
        trie = table.edges, table.targets, table.ending.order, table.ending.bounds
        for part, values in zip(TRIE_ARRAYS, trie, strict=True):
            self.save(f"{name}.{part}", values)


def _first_windows(encoder: TransformerEncoder, texts: Sequence[str]) -> list[list[int]]:
    if not texts:
        return []
    network, words = encoder.network, split_texts(texts, _SAMPLE_WORDS)
    room = network.window - len(network.opening_ids) - 1
    by_word = encoder.inputs(words.folded.values, words.typed().values).numpy()
    pieces = (ids[ids > 0][:room] - 1 for ids in by_row(by_word, words.folded))
    return [[*network.opening_ids, *ids, network.end_id] for ids in pieces]
