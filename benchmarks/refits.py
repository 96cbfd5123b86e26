"""Times `solve` after an edit against one pass of the encoder, and a refit against a first fit.

Usage: python benchmarks/refits.py DATA_FOLDER
It needs the machine to itself.
"""

import sys
from dataclasses import replace
from pathlib import Path
from statistics import median

from machine import describe
from peers.clock import timed
from peers.samples import Problem, Samples

import sana
import sana.runs.bundle  # The first fit would import all this on the clock.
from sana.core.config import Config
from sana.corpus.lexicons.sources import load_word_list
from sana.models.encoders.transformer.checkpoint import fetch_checkpoint
from sana.training.frozen import path, state_cache
from sana.training.frozen.solve import solve

SHORT_TEXT_ENTRIES, REPEATS = 5000, 3


def timings(problem: Problem, lexicon: dict) -> dict[str, float]:
    """The edit takes one entry out of the list, or one label away."""
    encodings, prepared, word_states, prepare = [], [], state_cache._Encoding.__call__, path.prepare

    def timed_encoding(*arguments: object) -> list:
        states, seconds = timed(lambda: word_states(*arguments))
        encodings.append(seconds)
        return states

    def kept(*arguments: object) -> object:
        prepared.append(prepare(*arguments))
        return prepared[-1]

    def fit(entries: dict) -> float:
        return timed(lambda: sana.Classifier(entries).fit(problem.texts, problem.labels))[1]

    state_cache._Encoding.__call__, path.prepare = timed_encoding, kept
    first, name = fit(lexicon), next(iter(lexicon))
    refits = [fit(lexicon | {name: lexicon[name][: -n - 1]}) for n in range(REPEATS - 1)]
    state_cache._Encoding.__call__, path.prepare = word_states, prepare

    states, knowledge = prepared[0].states, prepared[0].knowledge[-1]
    start, listed = solve(states, knowledge), prepared[-1].knowledge[-1]
    edited = prepared[-1].states, listed
    relabelled = [replace(knowledge, labelled=knowledge.labelled[n + 1 :]) for n in range(REPEATS)]
    return {
        "One encoder pass": sum(encodings),
        "`solve`, list edited": _afresh(*edited, start),
        "`solve`, label edited": median(_afresh(states, known, start) for known in relabelled),
        "First fit": first,
        "Refit": median(refits),
    }


def _afresh(states: object, knowledge: object, start: object) -> float:
    """A list's edit must not find its pooled states from an earlier call."""
    pooled = states.pooling(start.scorer)
    states._poolings = {start.scorer.tobytes(): pooled}
    return timed(lambda: solve(states, knowledge, start))[1]


def main(data: Path) -> None:
    samples, vader = Samples(data), load_word_list("vader", print)
    fetch_checkpoint(Config().model.pretrained)
    entries = list(vader.sides.items())[:SHORT_TEXT_ENTRIES]
    signed = {
        name: [entry for entry, (side, _) in entries if side == sign]
        for sign, name in {"-": "negative", "+": "positive"}.items()
    }
    print(describe())
    for name, lexicon in {"agnews": samples.word_list("agnews"), "sst2": signed}.items():
        found = timings(samples.pool(name), lexicon)
        print(name, ", ".join(f"{title}: {seconds:.2f} s" for title, seconds in found.items()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
