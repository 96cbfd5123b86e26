"""cleanlab on frozen embeddings. Runs in the peers' environment, with JSON in and out.

It takes texts and several labellings of them. For each labelling it returns, by each of two
logistic regressions, every row in order of doubt.
"""

import json
import sys

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

ENCODER, TOKENS = "sentence-transformers/all-MiniLM-L6-v2", 128
COSTS = (1, 30)  # scikit-learn's default, and the other benchmarks' value.


def ranked(vectors: np.ndarray, labels: list[str], cost: float) -> list[int]:
    numbers = np.unique(labels, return_inverse=True)[1]
    head = LogisticRegression(C=cost, max_iter=1000)
    probabilities = cross_val_predict(head, vectors, numbers, cv=5, method="predict_proba")
    return np.argsort(get_label_quality_scores(numbers, probabilities)).tolist()


if __name__ == "__main__":
    texts, labellings = json.load(sys.stdin)
    encoder = SentenceTransformer(ENCODER, device="cpu")
    encoder.max_seq_length = TOKENS
    vectors = encoder.encode(texts)
    print(json.dumps([{f"C = {c}": ranked(vectors, y, c) for c in COSTS} for y in labellings]))
