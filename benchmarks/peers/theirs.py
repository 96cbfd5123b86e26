"""The peers. Runs in their environment, answering one JSON request a line.

A request is [function, texts, labels, test texts, options...]. Times leave out imports and
downloads, and include loading the encoder.
"""

import functools
import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from clock import predicted, timed
from sentence_transformers import CrossEncoder, SentenceTransformer
from sklearn.linear_model import LogisticRegression

ENCODER, STATIC_ENCODER = "intfloat/e5-small-v2", "sentence-transformers/all-MiniLM-L6-v2"
NLI_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
PROMPT, TOKENS, COST, BATCH = "query: ", 128, 30, 32


def script(texts: list[str], labels: list[str], test: list[str]) -> dict:
    """Times the ten-line script."""
    _downloaded()
    encoder, loading = timed(lambda: _encoder(local_files_only=True))
    encode = functools.partial(encoder.encode, prompt=PROMPT, batch_size=BATCH)
    head, fitting = timed(lambda: _head(encode(texts), labels))
    return predicted(lambda batch: head.predict(encode(batch)), test) | {
        "seconds": loading + fitting
    }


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


def nli(texts: list[str], labels: list[str], test: list[str], claims: dict[str, str]) -> dict:
    """Gives each text the class whose claim it entails most. It reads no label."""
    model = CrossEncoder(NLI_MODEL, device="cpu", max_length=TOKENS)
    texts_by_length = sorted(set(texts), key=len)
    pairs = [(text, claim) for text in texts_by_length for claim in claims.values()]
    logits = model.predict(pairs, batch_size=BATCH)[:, model.config.label2id["entailment"]]
    best = dict(zip(texts_by_length, logits.reshape(-1, len(claims)).argmax(1), strict=True))
    return {"votes": [list(claims)[best[text]] for text in texts]}


def _encoder(**options: bool) -> SentenceTransformer:
    """Its last modules take the mean, and scale it to length 1."""
    encoder = SentenceTransformer(ENCODER, device="cpu", **options)
    encoder.max_seq_length = TOKENS
    return encoder


_downloaded = functools.cache(_encoder)


def _head(vectors: np.ndarray | list[np.ndarray], labels: list[str]) -> LogisticRegression:
    return LogisticRegression(C=COST, max_iter=1000).fit(vectors, labels)


@functools.cache
def _static_table() -> object:
    from model2vec.distill import distill

    return distill(STATIC_ENCODER, device="cpu")


if __name__ == "__main__":
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # The libraries print their progress.
    peers = {peer.__name__: peer for peer in (script, setfit, fasttext, model2vec, nli)}
    for name, *arguments in map(json.loads, sys.stdin):
        print(json.dumps(peers[name](*arguments)), file=replies, flush=True)
