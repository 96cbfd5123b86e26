"""A word's state from a transformer on ONNX Runtime. It is the twin of `BertEncoder`."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from sana.serving.portable.runtime.parts import NETWORK_FILE, Parts, PieceTable
from sana.serving.portable.runtime.segments import reduced
from sana.serving.portable.runtime.spellings import Words
from sana.serving.portable.runtime.tokenizers import Overlaps, Tokenizer

Inputs = dict[str, np.ndarray]


def open_session(path: Path) -> Any:
    """ONNX Runtime reports to its maker over the network, unless it is told not to as it loads."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # In case the program had loaded it already.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for every length.
    return onnxruntime.InferenceSession(
        path,
        options,
        ["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # Recent releases are slower with it.
    )


def network_inputs(
    pieces: np.ndarray, positions: np.ndarray, distances: np.ndarray | None
) -> Inputs:
    """Takes the vectors of one window's pieces. `distances` is MPNet's bias for each head."""
    inputs = {"embedded": (pieces + positions[: len(pieces)])[None]}
    if distances is not None:
        places, far = np.arange(len(pieces)), distances.shape[1] // 2
        inputs["offsets"] = distances.take((places - places[:, None]).clip(-far, far) + far, 1)[
            None
        ]
    return inputs


class Transformer:
    """Each window goes through the network alone, on one thread.

    So nothing is padded, and int8's scales, which follow the input, never depend on the batch.
    """

    batch_characters = 30_000

    def __init__(self, parts: Parts, tokenizer: Tokenizer, threads: int):
        self._facts, self._tokenizer, self._threads = parts.facts["transformer"], tokenizer, threads
        self._pieces, self._positions = PieceTable(parts), parts.array("positions")
        skipped = len(self._facts["opening"]) + np.arange(self._facts["skipped"])
        self._skipping_positions = np.delete(self._positions, skipped, axis=0)
        self._distances = parts.array("distances") if parts.has("distances") else None
        names = ["projection.kernel", "projection.bias"]
        self._projection = list(map(parts.array, filter(parts.has, names)))
        self._session = open_session(parts.folder / NETWORK_FILE)

    def states(self, words: Words) -> tuple[np.ndarray, np.ndarray]:
        """Returns a table of states, and each word's row in it."""
        by_text = np.split(words.column(self._tokenizer.ids), words.lengths.cumsum())
        texts = [(len(ids), *self._tokenizer.text_pieces(ids)) for ids in by_text if len(ids)]
        windows = [self._windows(pieces) for _, pieces, _ in texts]
        found = [np.zeros((0, self._facts["features"]), np.float32)]
        with ThreadPoolExecutor(self._threads) as pool:
            one_of_several = [len(own) > 1 for own in windows for _ in own]
            encoded = pool.map(self._encode, chain.from_iterable(windows), one_of_several)
            for (count, _, overlaps), own in zip(texts, windows, strict=True):
                found.append(self._by_word(list(islice(encoded, len(own))), overlaps, count))
        return np.concatenate(found), np.arange(len(words.rows))

    def _windows(self, pieces: np.ndarray) -> list[np.ndarray]:
        """Cuts a text into the fewest windows of equal size that fit."""
        opening, end = self._facts["opening"], self._facts["end"]
        count = -(-len(pieces) // max(self._facts["window"] - len(opening) - 1, 1))
        step = -(-len(pieces) // count)
        return [
            np.concatenate([opening, pieces[start : start + step], [end]])
            for start in range(0, len(pieces), step)
        ]

    def _encode(self, ids: np.ndarray, one_of_several: bool) -> np.ndarray:
        positions = self._skipping_positions if one_of_several else self._positions
        inputs = network_inputs(self._pieces[ids], positions, self._distances)
        return self._session.run(None, inputs)[0][0]

    def _by_word(self, windows: list[np.ndarray], overlaps: Overlaps, words: int) -> np.ndarray:
        """Turns one text's tokens into (words, features)."""
        facts, tokens = self._facts, np.concatenate(windows)
        pieces = np.concatenate([window[len(facts["opening"]) : -1] for window in windows])
        counts, shares = np.bincount(overlaps.words, minlength=words), overlaps.shares[:, None]
        sums = reduced(np.add, pieces[overlaps.pieces] * shares, counts)
        if facts["share_specials"]:
            specials = tokens.sum(0) - pieces[np.unique(overlaps.pieces)].sum(0)
            states = (sums * words + specials) / len(tokens)
            if facts["pools_first_token"]:
                states += np.mean([window[0] for window in windows], 0) - states.mean(0)
        else:
            states = sums / reduced(np.add, shares, counts)
        if not self._projection:
            return states
        kernel, bias = self._projection
        return states @ kernel + bias
