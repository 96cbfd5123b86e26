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
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.encoders.static import StaticEncoder
from sana.models.encoders.transformer import piece_rules
from sana.models.encoders.transformer.encoder import TransformerEncoder
from sana.models.encoders.transformer.network import BertEncoder, distance_buckets
from sana.models.encoders.transformer.sentence_pieces import SentencePieces
from sana.models.encoders.transformer.shape import BertShape
from sana.serving.model_info import MAX_CONTRIBUTIONS, TOO_MUCH_EVIDENCE
from sana.serving.portable.onnx_network import write_network
from sana.serving.portable.quantising import quantised_rows
from sana.serving.portable.runtime import parts
from sana.serving.portable.runtime.fingerprints import fingerprints
from sana.serving.portable.runtime.parts import Facts
from sana.serving.portable.runtime.phrases import TRIE_ARRAYS
from sana.serving.portable.unicode_tables import python_pattern, splitter_facts

_ANSWERING = ("classes", "thresholds", "f1_thresholds", "job_thresholds", "abstain_below")


def write_parts(model: TextClassifier, info: Facts, folder: Path, int8: bool = False) -> Facts:
    """`info` is what the model's export says of itself. Returns the facts that are written."""
    writer, outline = _Writer(folder, int8), model.outline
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
        writer.transformer(cast(TransformerEncoder, model.encoder).network, shape)
    writer.paths(model)
    writer.word_list(model)
    (folder / parts.FACTS_FILE).write_text(json.dumps(writer.facts), "utf-8")
    return writer.facts


class _Writer:
    def __init__(self, folder: Path, int8: bool):
        folder.mkdir(parents=True)
        self._folder, self._int8 = folder, int8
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
        if self._int8:
            table, scales = quantised_rows(table)
            self.save("pieces.scales", scales)
        self.save("pieces.vectors", table)

    def transformer(self, network: BertEncoder, shape: BertShape) -> None:
        self.facts["transformer"] = {
            "features": shape.features,
            "window": network.window,
            "opening": network.opening_ids,
            "end": network.end_id,
            "share_specials": network.share_specials,
            "pools_first_token": network.pools_first_token,
        }
        self.piece_table(network.piece_embeddings.numpy())
        self.save("positions", network.position_embeddings.numpy())
        if network.distance_biases is not None:
            biases = network.distance_biases.numpy()
            self.save("distances", biases[distance_buckets(len(biases))].T)
        for name, weight in zip(("kernel", "bias"), network.projection or (), strict=False):
            self.save(f"projection.{name}", weight.numpy())
        write_network(shape, network.get_weights(), self._folder / parts.NETWORK_FILE, self._int8)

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
        if familiarity := getattr(model, "familiarity", None):
            self.save("familiar.words", familiarity.words)
            self.save("familiar.groups", familiarity.groups)
            self.facts["familiarity"] = {
                "most_unknown": float(familiarity.most_unknown),
                "least_cosine": float(familiarity.least_cosine),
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
