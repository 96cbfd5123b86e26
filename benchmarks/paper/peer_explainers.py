"""LIME and SHAP. Runs in the peers' environment.

Usage: peer_explainers.py LIME [SAMPLES] | SHAP

It reads one text a line, as JSON. It writes {"ask": texts} and reads their probabilities, as often
as the method needs, and then writes {"scores": one for each word}.
"""

import json
import sys

import numpy as np


def ask(texts: list[str]) -> np.ndarray:
    print(json.dumps({"ask": [str(text) for text in texts]}), flush=True)
    return np.array(json.loads(sys.stdin.readline()))


def lime_scores(text: str, samples: int = 5000) -> list[float]:
    from lime.lime_text import LimeTextExplainer

    def both_classes(texts: list[str]) -> np.ndarray:
        found = ask(texts)
        return np.stack([1 - found, found], 1)

    explainer = LimeTextExplainer(split_expression=" ", feature_selection="none", random_state=0)
    weights = dict(explainer.explain_instance(text, both_classes, num_samples=samples).as_list())
    return [weights[word] for word in text.split(" ")]


def shap_scores(text: str) -> list[float]:
    import shap

    # The masker needs a token. The model skips line breaks, so this one is a real deletion.
    masker = shap.maskers.Text(" ", mask_token="<br>", collapse_mask_token=True)
    return shap.Explainer(ask, masker, seed=0)([text], silent=True).values[0].tolist()


if __name__ == "__main__":
    method = {"LIME": lime_scores, "SHAP": shap_scores}[sys.argv[1]]
    options = list(map(int, sys.argv[2:]))
    while line := sys.stdin.readline():
        print(json.dumps({"scores": method(json.loads(line), *options)}), flush=True)
