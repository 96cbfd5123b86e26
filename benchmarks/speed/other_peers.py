"""LIME and SHAP at their defaults on our model, fastText, and the matrix-product peak."""

import fasttext
import shap
import torch
from lime.lime_text import LimeTextExplainer
from protocol import Problem, ask_model, serve

PEAK_SIZE = 2048


def setup(problem: Problem) -> dict:
    lines = [" ".join(text.lower().split()) for text in problem.texts]
    labelled = (
        f"__label__{label} {line}\n" for label, line in zip(problem.labels, lines, strict=True)
    )
    (problem.folder / "fasttext.txt").write_text("".join(labelled))
    linear = fasttext.train_supervised(
        str(problem.folder / "fasttext.txt"), wordNgrams=2, thread=2, verbose=0
    )
    lime, partition = LimeTextExplainer(), shap.Explainer(ask_model, shap.maskers.Text())
    square = torch.rand(PEAK_SIZE, PEAK_SIZE)
    return {
        "lime": lambda: lime.explain_instance(problem.review, ask_model),
        "shap": lambda: partition([problem.review], silent=True),
        "batch": lambda: linear.predict(lines),
        "single": lambda: [linear.predict([line]) for line in lines[:100]],
        "peak": lambda: square @ square,
    }


if __name__ == "__main__":
    serve(setup)
