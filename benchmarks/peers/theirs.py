"""The peers. Runs in their environment, answering one JSON request a line.

A request is [function, texts, labels, test texts, options...]. Times leave out imports and
downloads, and include loading the encoder.
"""

import functools
import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from clock import predicted, timed
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression

ENCODER, ONNX_ENCODER = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"
TOKENS, COST, BATCH = 128, 30, 32
_vectors: dict[str, np.ndarray] = {}


def frozen(texts: list[str], labels: list[str], test: list[str]) -> dict:
    """Scores the ten-line script, encoding each text once in the life of the process."""
    if new := [text for text in dict.fromkeys(texts + test) if text not in _vectors]:
        _vectors.update(zip(new, _downloaded().encode(new), strict=True))
    head = _head([_vectors[text] for text in texts], labels)
    return {"answers": head.predict([_vectors[text] for text in test]).tolist()}


def script(texts: list[str], labels: list[str], test: list[str]) -> dict:
    """Times the ten-line script, and its head over the same encoder in ONNX Runtime."""
    _downloaded()
    encoder, loading = timed(lambda: _encoder(local_files_only=True))
    head, fitting = timed(lambda: _head(encoder.encode(texts), labels))
    found = predicted(lambda batch: head.predict(encoder.encode(batch, batch_size=BATCH)), test)
    encode = _onnx_encoder()
    onnx = predicted(lambda batch: head.predict(encode(batch)), test)
    agreement = np.mean(np.array(onnx["answers"]) == found["answers"])
    return found | {"seconds": loading + fitting, "onnx_rate": onnx["rate"], "onnx_same": agreement}


def setfit(
    texts: list[str], labels: list[str], test: list[str], seed: int, iterations: int
) -> dict:
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    def fit(scratch: str) -> SetFitModel:
        model = SetFitModel.from_pretrained(ENCODER, local_files_only=True)
        model.model_body.max_seq_length = TOKENS
        settings = TrainingArguments(
            scratch, num_iterations=iterations, seed=seed, save_strategy="no", report_to="none"
        )
        rows = Dataset.from_dict({"text": texts, "label": labels})
        Trainer(model, settings, train_dataset=rows).train()
        return model

    _downloaded()
    with tempfile.TemporaryDirectory() as scratch:
        model, seconds = timed(lambda: fit(scratch))
    return {"answers": list(map(str, model.predict(test))), "seconds": seconds}


def fasttext(texts: list[str], labels: list[str], test: list[str]) -> dict:
    """Lower-casing the texts is off the clock, which favours this side."""
    from fasttext import train_supervised

    train, test = ([" ".join(text.lower().split()) for text in part] for part in (texts, test))
    with tempfile.TemporaryDirectory() as scratch:
        lines = (f"__label__{label} {text}\n" for label, text in zip(labels, train, strict=True))
        (path := Path(scratch, "train.txt")).write_text("".join(lines), "utf-8")
        model = train_supervised(str(path), epoch=25, wordNgrams=2, thread=2, verbose=0)
    found = predicted(lambda batch: [best[0] for best in model.predict(batch)[0]], test)
    return found | {"answers": [name.removeprefix("__label__") for name in found["answers"]]}


def model2vec(texts: list[str], labels: list[str], test: list[str]) -> dict:
    from model2vec.train import StaticModelForClassification

    model = StaticModelForClassification.from_static_model(model=_static_table())
    return predicted(model.fit(texts, labels).to_pipeline().predict, test)


def _encoder(**options: bool) -> SentenceTransformer:
    """Its last modules take the mean, and scale it to length 1."""
    encoder = SentenceTransformer(ENCODER, device="cpu", **options)
    encoder.max_seq_length = TOKENS
    return encoder


_downloaded = functools.cache(_encoder)


def _head(vectors: np.ndarray | list[np.ndarray], labels: list[str]) -> LogisticRegression:
    return LogisticRegression(C=COST, max_iter=1000).fit(vectors, labels)


def _onnx_encoder() -> Callable[[list[str]], np.ndarray]:
    """Batches texts of like length, as sentence-transformers does."""
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession, SessionOptions

    options, tokenizer = SessionOptions(), _downloaded().tokenizer
    # It would count the host's cores, and not those that this process may use.
    options.intra_op_num_threads = torch.get_num_threads()
    session = InferenceSession(hf_hub_download(ONNX_ENCODER, "onnx/model.onnx"), options)
    padding = {"padding": True, "truncation": True, "max_length": TOKENS, "return_tensors": "np"}

    def encode(texts: list[str]) -> np.ndarray:
        order, parts = np.argsort(list(map(len, texts))), []
        for start in range(0, len(order), BATCH):
            inputs = dict(tokenizer([texts[i] for i in order[start : start + BATCH]], **padding))
            parts.append(
                (session.run(None, inputs)[0] * inputs["attention_mask"][..., None]).sum(1)
            )
        sums = np.concatenate(parts)[np.argsort(order)]
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    return encode


@functools.cache
def _static_table() -> object:
    from model2vec.distill import distill

    return distill(ENCODER, device="cpu")


if __name__ == "__main__":
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # The libraries print their progress.
    peers = {peer.__name__: peer for peer in (frozen, script, setfit, fasttext, model2vec)}
    for name, *arguments in map(json.loads, sys.stdin):
        print(json.dumps(peers[name](*arguments)), file=replies, flush=True)
