"""The same model in PyTorch: nn.GRU, length buckets and sparse embedding updates.

Sequences are not packed, which is faster on a CPU. The backward direction then reads a bucket's
few padding steps, an inexactness that favours this side. Where the model has an n-gram path,
this side predicts with one too, whose table holds the timed texts' n-grams only.
"""

import re
from collections import Counter
from itertools import pairwise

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


class Ngrams:
    def __init__(self, texts: list[list[str]], classes: int):
        distinct = {gram for words in texts for gram in self.grams(words)}
        self.ids = {gram: index for index, gram in enumerate(distinct)}
        self.rarity, self.kernel = torch.rand(len(distinct)), torch.rand(len(distinct), classes)

    @staticmethod
    def grams(words: list[str]) -> list:
        prefixes = [(size, word[:size]) for size in (4, 6) for word in words if len(word) >= size]
        triples = zip(words, words[1:], words[2:], strict=False)
        return [*words, *pairwise(words), *triples, *prefixes]

    def scores(self, texts: list[list[str]]) -> torch.Tensor:
        found = [Counter(map(self.ids.get, self.grams(words))) for words in texts]
        rows = torch.repeat_interleave(torch.tensor([len(counts) for counts in found]))
        ids = torch.tensor([index or 0 for counts in found for index in counts])
        values = 1 + torch.tensor([n for counts in found for n in counts.values()]).log()
        values *= self.rarity[ids]
        sums = torch.zeros(len(texts), self.kernel.shape[1])
        sums.index_add_(0, rows, values[:, None] * self.kernel[ids])
        return sums / torch.zeros(len(texts)).index_add_(0, rows, values**2).sqrt()[:, None]


def split(text: str) -> list[str]:
    return WORD.findall(text.replace("<br />", " ").casefold())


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

    ngrams, limit = None, settings["model.attended_words"]
    if settings["ngrams.enabled"]:
        ngrams = Ngrams(list(map(split, problem.texts)), len(problem.classes))

    def probabilities(batch: list[list[str]]) -> np.ndarray:
        rows = [torch.tensor([ids.get(word, 1) for word in words[:limit]]) for words in batch]
        logits = model(nn.utils.rnn.pad_sequence(rows, True))[0]
        return (logits + ngrams.scores(batch) if ngrams else logits).softmax(1).numpy()

    @torch.inference_mode()
    def predict(texts: list[str]) -> list[np.ndarray]:
        model.eval()
        rows = sorted(map(split, texts), key=len)
        return [probabilities(rows[start : start + 128]) for start in range(0, len(rows), 128)]

    return {
        "epoch": epoch,
        "batch": lambda: predict(problem.texts),
        "single": lambda: [predict([text]) for text in problem.texts[:100]],
    }


if __name__ == "__main__":
    serve(setup)
