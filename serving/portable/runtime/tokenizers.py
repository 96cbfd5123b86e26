"""Cuts words into a checkpoint's pieces, as word_pieces.py and sentence_pieces.py do."""

from collections.abc import Iterable
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from sana.models.encoders.transformer.piece_rules import (
    MAX_PIECES,
    MAX_WORD_BYTES,
    UNKNOWN_CHARACTER,
    byte_symbols,
)
from sana.serving.portable.runtime.characters import Characters, compiled
from sana.serving.portable.runtime.parts import PIECES_FILE, Parts
from sana.serving.portable.runtime.segments import byte_offsets, firsts, places_within, sizes

NO_PIECE = -1


class Overlaps(NamedTuple):
    """Says which words each piece lies in, with one entry for each pair that meets."""

    pieces: np.ndarray
    words: np.ndarray
    shares: np.ndarray  # The part of the piece that is in the word.


class Tokenizer:
    def __init__(self, parts: Parts, characters: Characters):
        self._facts, self._characters = parts.facts["tokenizer"], characters
        self._unknown: int = self._facts["unknown"]

    def ids(self, typed: list[str], folded: list[str]) -> np.ndarray:
        """Returns (words, MAX_PIECES), padded with NO_PIECE. Each word has at least one piece."""
        ids = np.full((len(typed), MAX_PIECES), NO_PIECE, np.int32)
        ids[:, 0] = self._whole_pieces(typed)
        rest = np.flatnonzero(ids[:, 0] == NO_PIECE)
        words: Iterable[str] = map(typed.__getitem__, rest.tolist())
        words = map(self._characters.lower, words) if self._facts["lower_case"] else words
        pieces = [cut[:MAX_PIECES] or [self._unknown] for cut in map(self._cut, words)]
        ids[rest.repeat(counts := sizes(pieces)), places_within(counts)] = _joined(pieces)
        return ids

    def text_pieces(self, ids: np.ndarray) -> tuple[np.ndarray, Overlaps]:
        """Takes the `ids` of one text's words, and returns the pieces that a transformer reads."""
        words, pieces = np.nonzero(ids != NO_PIECE)[0], ids[ids != NO_PIECE]
        return pieces, Overlaps(np.arange(len(words)), words, np.ones(len(words), np.float32))

    def _whole_pieces(self, typed: list[str]) -> np.ndarray | int:
        """Is a quick way to the words that are one piece. It may give NO_PIECE for any word."""
        return NO_PIECE

    def _cut(self, word: str) -> list[int]:
        raise NotImplementedError


class WordPieces(Tokenizer):
    def __init__(self, parts: Parts, characters: Characters):
        super().__init__(parts, characters)
        self._ids = {piece: index for index, piece in enumerate(self._facts["pieces"])}
        self._is_plain = np.array([p.isascii() and p.isalnum() for p in self._facts["pieces"]])

    def _whole_pieces(self, typed: list[str]) -> np.ndarray:
        words: Iterable[str] = map(str.lstrip, typed)
        words = map(str.lower, words) if self._facts["lower_case"] else words
        ids = np.fromiter(map(self._ids.get, words, repeat(NO_PIECE)), np.int32, len(typed))
        return np.where(self._is_plain[ids], ids, NO_PIECE)

    def _cut(self, word: str) -> list[int]:
        word, facts = word.lstrip(" "), self._facts
        if word.isascii() and word.isalnum():
            return self._longest_first(word)
        if facts["strip_accents"]:
            word = compiled(facts["accent"]).sub("", self._characters.normalised("NFD", word))
        parts = compiled(f"({facts['punctuation']})").split(compiled(facts["unseen"]).sub("", word))
        return _joined(map(self._longest_first, parts))

    def _longest_first(self, word: str) -> list[int]:
        if len(word.encode()) > MAX_WORD_BYTES:
            return [self._unknown]
        pieces, ids, marker = [], self._ids, ""
        while word:
            end = len(word)
            while (piece := ids.get(marker + word[:end])) is None:
                if not (end := end - 1):
                    return [self._unknown]
            pieces.append(piece)
            word, marker = word[end:], "##"
        return pieces


class _SentencePieces(Tokenizer):
    def __init__(self, parts: Parts, characters: Characters):
        from sentencepiece import SentencePieceProcessor  # Only these models' wheels require it.

        super().__init__(parts, characters)
        self._model = SentencePieceProcessor(model_proto=(parts.folder / PIECES_FILE).read_bytes())


class BytePairs(_SentencePieces):
    _symbols = byte_symbols()

    def _cut(self, word: str) -> list[int]:
        parts = compiled(self._facts["part"]).findall(word)
        spelled = (part.encode().decode("latin-1").translate(self._symbols) for part in parts)
        return _joined(map(self._model.encode, spelled))


class Unigrams(_SentencePieces):
    def _cut(self, word: str) -> list[int]:
        return self._model.encode(word)

    def text_pieces(self, ids: np.ndarray) -> tuple[np.ndarray, Overlaps]:
        """Joins the words' pieces and cuts the text whole, so that a piece may span words."""
        pieces, overlaps = super().text_pieces(ids)
        typed = list(map(self._typed, pieces.tolist()))
        again = self._model.encode((text := b"".join(typed)).decode(), out_type="immutable_proto")
        ids, first_letters = np.array([(piece.id, piece.begin) for piece in again.pieces]).T
        starts = byte_offsets(text)[first_letters]
        bounds = np.append(0, sizes(typed).cumsum())
        cuts = np.union1d(starts, bounds)  # An overlap runs from one cut to the next.
        owners, widths = starts.searchsorted(cuts[:-1], "right") - 1, np.diff(cuts)
        words = overlaps.words[firsts(sizes(typed)).searchsorted(cuts[:-1], "right") - 1]
        shares = (widths / np.bincount(owners, widths)[owners]).astype(np.float32)
        return ids, Overlaps(owners, words, shares)

    def _typed(self, piece: int) -> bytes:
        if piece == self._unknown:
            return UNKNOWN_CHARACTER.encode()
        return self._model.id_to_piece(piece).replace("▁", " ").encode()


def load_tokenizer(parts: Parts, characters: Characters) -> Tokenizer:
    kinds = {"wordpiece": WordPieces, "byte_pairs": BytePairs, "unigram": Unigrams}
    return kinds[parts.facts["tokenizer"]["kind"]](parts, characters)


def _joined(lists: Iterable[list[int]]) -> list[int]:
    return list(chain.from_iterable(lists))
