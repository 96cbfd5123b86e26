"""Training from sources of weak labels: keyword rules, a small NLI model and a random one."""

import random
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
from samples import Problem
from sides import Sides
from unlabelled import intervals

import sana

NLI_TEXTS = 600  # The model is slow, so every arm trains on only this many texts.
# The claims and the keywords were written from the class names alone, and never tuned.
CLAIMS = {
    "sst2": {"negative": "The film is bad.", "positive": "The film is good."},
    "phrasebank": {
        "negative": "This is bad news for the company.",
        "neutral": "This is neutral news for the company.",
        "positive": "This is good news for the company.",
    },
    "agnews": {
        "Business": "This news is about business.",
        "Sci/Tech": "This news is about science and technology.",
        "Sports": "This news is about sports.",
        "World": "This news is about world politics.",
    },
}
KEYWORDS = {
    "sst2": {
        "negative": "bad worst dull boring mess too no not n't nothing fails lacks",
        "positive": "good best great funny fun love beautiful moving charming entertaining heart",
    },
    "phrasebank": {
        "negative": "fell decreased down loss dropped declined cut lower",
        "neutral": "is will headquartered based includes offers operates located",
        "positive": "rose increased up grew growth improved won agreement",
    },
    "agnews": {
        "Business": "company profit shares prices market oil sales stocks",
        "Sci/Tech": "software internet microsoft space computer web technology scientists",
        "Sports": "game season team win cup coach league victory",
        "World": "president minister iraq killed government election police war",
    },
}
Votes = dict[str, list[str | None]]


def weak_labels(sides: Sides) -> Iterator[tuple[str, dict[str, dict]]]:
    seeds, sets = range(sides.options.seeds), sides.options.sets or list(CLAIMS)
    found = {name: [_measure(sides, name, seed) for seed in seeds] for name in sets}
    for table in next(iter(found.values()))[0]:
        rows = {
            name: {arm: np.array([run[table][arm] for run in runs]) for arm in runs[0][table]}
            for name, runs in found.items()
        }
        yield table, intervals(rows)


def problem_and_votes(sides: Sides, name: str, seed: int) -> tuple[Problem, Votes]:
    pool, generator = sides.samples.pool(name), random.Random(seed)
    problem = pool._replace(texts=pool.texts[:NLI_TEXTS], labels=pool.labels[:NLI_TEXTS])
    request = problem._replace(labels=[], test=[])
    return problem, {
        "keywords": [keyword_vote(text, KEYWORDS[name]) for text in problem.texts],
        "NLI": sides.theirs(name, "nli", request, CLAIMS[name])["votes"],
        "random": generator.choices(list(CLAIMS[name]), k=len(problem.texts)),
    }


def keyword_vote(text: str, keywords: dict[str, str]) -> str | None:
    """Returns the class that has the most of its words in the text, if there is just one."""
    words = set(re.findall(r"[\w']+", text.lower()))
    hits = Counter({name: len(words.intersection(own.split())) for name, own in keywords.items()})
    (best, most), (_, second) = hits.most_common(2)
    return best if most > second else None


def majority(votes: Votes, seed: int) -> list[str | None]:
    """Ties are broken at random."""
    generator, found = random.Random(seed), []
    for row in zip(*votes.values(), strict=True):
        counts = Counter(filter(None, row))
        best = [name for name, times in counts.items() if times == max(counts.values())]
        found.append(generator.choice(best) if best else None)
    return found


def _measure(sides: Sides, name: str, seed: int) -> dict[str, dict[str, float]]:
    problem, votes = problem_and_votes(sides, name, seed)

    def fit(arm: str, labels: list[str | None] | None, weak: Votes | None = None) -> dict:
        def measure(classifier: sana.Classifier, problem: Problem) -> dict:
            table = weak and list(zip(*weak.values(), strict=True))
            classifier.set_params(classes=list(CLAIMS[name]))
            classifier.fit(problem.texts, labels, weak_labels=table)
            found = {"answers": classifier.predict(problem.test).tolist()}
            return found | {"sources": classifier._bundle.record.get("sources")}

        return sides.ours(f"{name}-weak-{arm}-{seed}", measure, problem, seed=seed)

    weak, truth = fit("all", None, votes), np.array(problem.labels)
    arms = {
        "None": fit("none", None),
        "Keywords as labels": fit("keywords", votes["keywords"]),
        "NLI as labels": fit("nli", votes["NLI"]),
        "Majority vote as labels": fit("majority", majority(votes, seed)),
        "Weak labels": weak,
    }
    sources = {}
    for (source, given), learned in zip(votes.items(), weak["sources"], strict=True):
        answered = np.array([vote is not None for vote in given])
        sources[f"{source}: coverage"] = 100 * learned["coverage"]
        sources[f"{source}: right"] = 100 * np.mean((np.array(given) == truth)[answered])
        sources[f"{source}: trust"] = 100 * learned["trust"]
    return {
        "Macro F1, no labels": {arm: found["f1"] for arm, found in arms.items()},
        "Accuracy, no labels": {arm: found["accuracy"] for arm, found in arms.items()},
        "Sources, %": sources,
    }
