"""Compares our BERT encoder and WordPiece with transformers', on one checkpoint.

Usage: python benchmarks/reference_states.py PEER_PYTHON [MODEL ...]
"""

import json
import subprocess
import sys

import numpy as np

from sana.corpus.words import encode, split_words
from sana.models.encoders.transformer.checkpoint import load_checkpoint
from sana.models.encoders.transformer.network import BertEncoder
from sana.models.encoders.transformer.word_pieces import WordPieces

MODELS = ["sentence-transformers/all-MiniLM-L6-v2", "dslim/bert-base-NER"]
TEXTS = ["Zoë's café in São Paulo wasn't unforgettable: 3.5/10, co-owned by IBM!", "好 ok 😀"]
REFERENCE = """
import json, sys, transformers
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
model = transformers.AutoModel.from_pretrained(sys.argv[1]).eval()
inputs = [tokenizer(text, return_tensors="pt") for text in sys.argv[2:]]
print(json.dumps([
    [one["input_ids"][0, 1:-1].tolist(), model(**one).last_hidden_state[0, 1:-1].tolist()]
    for one in inputs
]))
"""


def main(peer_python: str, *models: str) -> None:
    for name in models or MODELS:
        checkpoint = load_checkpoint(name)
        encoder, pieces = BertEncoder(checkpoint.shape, 128), WordPieces(checkpoint.shape)
        encoder.set_weights(checkpoint.weights)
        reference = subprocess.check_output([peer_python, "-c", REFERENCE, name, *TEXTS])
        for text, (their_ids, their_states) in zip(TEXTS, json.loads(reference), strict=True):
            ids = pieces.ids(split_words(encode([text])).raw.values).numpy()
            ids = ids[ids > 0]
            if (ids - 1).tolist() != their_ids:
                raise SystemExit(f"{name} cuts {text!r} into other pieces.")
            gap = np.abs(encoder(ids[None, :, None])[0] - np.array(their_states)).max()
            print(f"{name}: the same {len(ids)} pieces; states differ by at most {gap:.1e}")


if __name__ == "__main__":
    main(*sys.argv[1:])
