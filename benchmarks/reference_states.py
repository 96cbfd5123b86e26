"""Compares our encoders and tokenizers with transformers', on a checkpoint of each family.

Usage: python benchmarks/reference_states.py PEER_PYTHON [MODEL ...]
"""

import json
import subprocess
import sys
import tempfile

import numpy as np

from sana.corpus.words import encode, split_words
from sana.models.encoders.transformer.checkpoint import fetch_checkpoint, load_checkpoint
from sana.models.encoders.transformer.network import BertEncoder
from sana.models.encoders.transformer.word_pieces import make_tokenizer

MODELS = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "intfloat/e5-small-v2",
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-cased",
    "google-bert/bert-base-multilingual-cased",
    "dslim/bert-base-NER",
    "distilbert/distilbert-base-uncased",
    "sentence-transformers/all-mpnet-base-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "FacebookAI/xlm-roberta-base",
    "FacebookAI/roberta-base",
]
TEXTS = [
    "Zoë's café in São Paulo wasn't unforgettable, though co-owned by IBM!",
    "Очень хороший фильм, sehr schön 好 ok 😀",
    "The plot drags, but the acting is superb. " * 16,  # Beyond MPNet's greatest distance.
]
# WordPiece and byte pairs cut each of our words alone, which may give other pieces for these.
CUT_OTHERWISE = [
    "Wait... only 3.5/10?!",
    "这部电影非常好看，演员的表演也很出色。",
    "この映画はとても面白かったです。",
    "หนังเรื่องนี้สนุกมาก",
]
REFERENCE = """
import json, sys, numpy, torch, transformers
folder, arrays = sys.argv[1], []
for name, texts in json.load(sys.stdin).items():
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name).eval()
    for text in texts:
        inputs = tokenizer(text, return_tensors="pt")
        with torch.no_grad():
            arrays += [inputs["input_ids"][0], model(**inputs).last_hidden_state[0]]
numpy.savez(f"{folder}/reference.npz", *(array.numpy() for array in arrays))
"""


def reference(peer_python: str, names: list[str]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Returns transformers' ids and states for each text, model by model."""
    requests = {}
    for name in names:
        shape = load_checkpoint(name).shape
        # Every word of ours follows a space, as with RoBERTa's add_prefix_space.
        lead = " " * (shape.tokenizer == "byte_pairs") + shape.prompt
        requests[str(fetch_checkpoint(name))] = [lead + t.strip() for t in TEXTS + CUT_OTHERWISE]
    with tempfile.TemporaryDirectory() as folder:
        command = [peer_python, "-c", REFERENCE, folder]
        subprocess.run(command, input=json.dumps(requests), text=True, check=True)
        arrays = list(np.load(f"{folder}/reference.npz").values())
    return list(zip(arrays[::2], arrays[1::2], strict=True))


def main(peer_python: str, *models: str) -> None:
    names = list(models) or MODELS
    theirs = iter(reference(peer_python, names))
    for name in names:
        checkpoint = load_checkpoint(name)
        tokenizer, encoder = make_tokenizer(checkpoint.shape), BertEncoder(checkpoint.shape, 512)
        encoder.set_weights(checkpoint.weights)
        inner = slice(len(encoder.opening_ids), -1)
        state_gap, mean_gap, cosines = 0.0, 0.0, []
        for text, (their_ids, states) in zip(TEXTS + CUT_OTHERWISE, theirs, strict=False):
            ids = tokenizer.ids(split_words(encode([text])).typed().values).numpy()
            encoder.share_specials = True
            mean, their_mean = encoder(ids[None]).numpy()[0].mean(0), states.mean(0)
            if text in CUT_OTHERWISE:
                cosine = mean @ their_mean / np.linalg.norm(mean) / np.linalg.norm(their_mean)
                cosines.append(f"{cosine:.2f}")
                continue
            ids = ids[ids > 0]
            if [*encoder.opening_ids, *(ids - 1), encoder.end_id] != their_ids.tolist():
                raise SystemExit(f"{name} cuts {text!r} into other pieces.")
            encoder.share_specials = False
            state_gap = max(state_gap, np.abs(encoder(ids[None, :, None])[0] - states[inner]).max())
            mean_gap = max(mean_gap, np.abs(mean - their_mean).max())
        print(
            f"{name}: the same pieces; states within {state_gap:.1e}, means within {mean_gap:.1e}; "
            f"cosines for punctuation, Chinese, Japanese and Thai: {', '.join(cosines)}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
