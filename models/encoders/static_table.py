"""Distils a transformer into one vector for each piece of its vocabulary."""

import functools
from contextlib import suppress
from pathlib import Path

import numpy as np
import tensorflow as tf
from huggingface_hub import constants

from sana.core import events
from sana.core.files import atomic_file, digest
from sana.models.encoders.transformer.checkpoint import BertShape, Checkpoint, load_checkpoint
from sana.models.encoders.transformer.network import BertEncoder

MAX_WIDTH, _BATCH_PIECES = 128, 2048
_COMMON_SHARE = 1e-3  # A piece with this share of all text counts half (Arora et al. 2017).
_LEAST_SPREAD = 0.25  # Of the mean. A smaller component is mostly rounding.
_METHOD = 1  # Raise it when `_distilled` changes, so that kept tables are made again.


@functools.lru_cache(maxsize=2)
def static_table(name: str, content_digest: str) -> tuple[BertShape, np.ndarray]:
    """Distilling takes longer than most fits, so a downloaded model's table is kept beside it."""
    checkpoint = load_checkpoint(name)
    shape = checkpoint.shape
    if not shape.revision:
        return shape, _distilled(checkpoint)
    path = Path(constants.HF_ASSETS_CACHE, "sana", f"{digest(_METHOD, vars(shape))}.npy")
    with suppress(OSError, ValueError, EOFError):
        return shape, np.load(path)
    table = _distilled(checkpoint)
    with suppress(OSError):  # A shared cache may be read-only.
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(path) as stream:
            np.save(stream, table)
    return shape, table


def _distilled(checkpoint: Checkpoint) -> np.ndarray:
    """Encodes each piece as a text of its own, and keeps the whitened principal components."""
    shape = checkpoint.shape
    network = BertEncoder(shape, shape.positions, share_specials=True, cut_again=False)
    network.set_weights(checkpoint.weights)
    signature = [tf.TensorSpec([None, 1, 1], tf.int32)]
    encode, parts = tf.function(lambda ids: network(ids), signature, autograph=False), []
    ids = np.arange(1, len(shape.pieces) + 1, dtype=np.int32)[:, None, None]
    for start in range(0, len(ids), _BATCH_PIECES):
        parts.append(encode(ids[start : start + _BATCH_PIECES]).numpy()[:, 0])
        events.progress("Distilling a static table", start + len(parts[-1]), len(ids))
    table = np.concatenate(parts)
    is_word = np.array([len(piece) > 1 and piece[0] not in "[<" for piece in shape.pieces])
    table -= table[is_word].mean(0)
    axes = np.linalg.eigh(table[is_word].T @ table[is_word])[1][:, ::-1][:, :MAX_WIDTH]
    # The largest components would drown the rest, so each is given the same spread.
    spreads = (table[is_word] @ axes).std(0)
    axes = axes / (spreads / spreads.mean()).clip(_LEAST_SPREAD)
    # A vocabulary lists its longer pieces commonest first, so Zipf's law gives their shares.
    shares = 1 / (np.cumsum(is_word) + 2.0)
    weights = _COMMON_SHARE / (_COMMON_SHARE + shares / shares[is_word].sum())
    return (table @ axes * weights[:, None]).astype(np.float32)
