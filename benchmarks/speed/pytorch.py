"""The same model in PyTorch: nn.GRU, length buckets and sparse embedding updates.

Sequences are not packed, which is faster on a CPU. The backward direction then reads a bucket's
few padding steps, an inexactness that favours this side.
"""

import re

import numpy as np
import torch
from protocol import Problem, serve
from torch import nn

WORD = re.compile(r"\w+(?:'\w+)*|\S")


class Model(nn.Module):
    def __init__(self, problem: Problem):
        super().__init__()
        settings = problem.settings
        size, hidden = settings["model.embedding_size"], settings["model.hidden_size"]
        self.embedding = nn.Embedding(len(problem.words) + 2, size, sparse=True)
        self.embedding_dropout = nn.Dropout(settings["model.embedding_dropout"])
        self.gru = nn.GRU(size, hidden, bidirectional=True)
        self.keys = nn.Linear(2 * hidden, settings["model.attention_size"])
        self.score = nn.Linear(settings["model.attention_size"], 1, bias=False)
        self.dropout = nn.Dropout(settings["model.dropout"])
        self.head = nn.Linear(2 * hidden, len(problem.classes))

    def forward(self, word_ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        states = self.gru(self.embedding_dropout(self.embedding(word_ids.T)))[0].transpose(0, 1)
        scores = self.score(torch.tanh(self.keys(states)))[..., 0].masked_fill(word_ids == 0, -1e9)
        context = torch.bmm(scores.softmax(1)[:, None], states)[:, 0]
        return self.head(self.dropout(context)), scores.log_softmax(1)


def setup(problem: Problem) -> dict:
    settings, model = problem.settings, Model(problem)
    rate, size = settings["training.learning_rate"], settings["training.batch_size"]
    dense = [weight for weight in model.parameters() if weight is not model.embedding.weight]
    optimizers = [
        torch.optim.SparseAdam([model.embedding.weight], rate),
        torch.optim.Adam(dense, rate, fused=True),
    ]
    word_ids = torch.tensor(problem.padded(problem.word_ids)).long()
    salience = settings["supervision.contrast"] * torch.tensor(problem.padded(problem.annotation))
    targets = salience.masked_fill(word_ids == 0, -1e9).softmax(1)
    labels, random = torch.tensor(problem.labels).long(), np.random.default_rng(0)
    ids = {word: index for index, word in enumerate(problem.words, 2)}

    def epoch() -> None:
        model.train()
        order = np.argsort(problem.lengths + random.random(len(labels)))
        for start in random.permutation(range(0, len(order), size)):
            rows = order[start : start + size]
            width = problem.lengths[rows].max()
            logits, log_attention = model(word_ids[rows, :width])
            loss = nn.functional.cross_entropy(logits, labels[rows])
            (loss - (targets[rows, :width] * log_attention).sum(1).mean()).backward()
            for optimizer in optimizers:
                optimizer.step()
                optimizer.zero_grad()

    def encode(text: str) -> torch.Tensor:
        words = WORD.findall(text.replace("<br />", " ").casefold())[: settings["words.max_words"]]
        return torch.tensor([ids.get(word, 1) for word in words])

    @torch.inference_mode()
    def predict(texts: list[str]) -> list[np.ndarray]:
        model.eval()
        rows = sorted(map(encode, texts), key=len)
        batches = (rows[start : start + 128] for start in range(0, len(rows), 128))
        return [model(nn.utils.rnn.pad_sequence(b, True))[0].softmax(1).numpy() for b in batches]

    return {
        "epoch": epoch,
        "batch": lambda: predict(problem.texts),
        "single": lambda: [predict([text]) for text in problem.texts[:100]],
    }


if __name__ == "__main__":
    serve(setup)
