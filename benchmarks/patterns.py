"""Times exported models with and without 200 patterns, 20 of them expressions.

    python benchmarks/patterns.py DATA/agnews --output patterns.jsonl [--presets default fast]

Both models have the same rows and a few listed words. Each time is a median of interleaved runs.
"""

import argparse
import gc
import gzip
import json
import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

import sana
from sana.core import events
from sana.core.settings import resolve_config
from sana.corpus.dataset import Dataset
from sana.corpus.lexicons.placeholders import PLACEHOLDERS
from sana.corpus.lexicons.word_list import word_list_of
from sana.corpus.reading.row import Row
from sana.serving.export.saved_model import export_model
from sana.serving.runtime.predictor import Predictor
from sana.training.path import annotate, fit

EXPRESSIONS = r"""
/\b(19|20)\d\d\b/
/\d+(\.\d+)? ?(%|percent)/
/\b\d{1,3}-\d{1,3}\b/
/\b[A-Z]{2,5}\.[A-Z]\b/
/\bQ[1-4]\b/
/\b(first|second|third|fourth)[ -]quarter/
/\bNo\. ?\d+/
/\b\d+(st|nd|rd|th)\b/
/\bv?\d+\.\d+\.\d+\b/
/\b\d+ ?[kmgt](b|hz)\b/
/^[A-Z ]{6,}/
/!{2,}|\?{2,}/
/\b(inc|corp|ltd|plc)\b\.?/
/\b\w+(ology|onomics)\b/
/\b(kill|wound|injur)(s|ed|ing)\b/
/\bworld (cup|series)\b/
/\b(shares?|stocks?)\b.{0,30}\b(rose|fell)\b/
/\bORD-\d{4,}\b/
/#\w+|@\w+/
/\b\d{1,2}:\d\d ?(am|pm)?/
""".strip().splitlines()
BINDING = 10
Rows = list[dict[str, str]]


def read(path: Path, count: int) -> Rows:
    with gzip.open(path) as stream:
        rows = list(map(json.loads, stream))
    return random.Random(0).sample(rows, min(count, len(rows)))


def word_lists(rows: Rows) -> tuple[list[dict], list[dict]]:
    """Returns a list of words, and the same with patterns. Each gap is in a training text."""
    draw, classes = random.Random(0), sorted({row["label"] for row in rows})
    texts = [[word for word in row["text"].lower().split() if word.isalpha()] for row in rows]
    common = [word for word, _ in Counter(w for words in texts for w in words).most_common(300)]
    patterns = dict.fromkeys([*EXPRESSIONS, *(f"<{name}>" for name in PLACEHOLDERS)])
    patterns |= {f"{draw.choice(common)} ... <{name}>": None for name in [*PLACEHOLDERS] * 3}
    while len(patterns) < 200:
        if len(words := draw.choice(texts)) > 3:
            place = draw.randrange(len(words) - 3)
            patterns[f"{words[place]} ... {words[place + draw.randint(1, 3)]}"] = None
    entries = [
        {"word": entry, "category": name}
        for entry, name in zip([*common[-20:], *patterns], cycle(classes))
    ]
    for entry in entries[-BINDING:]:
        entry["always"] = True
    return entries[:20], entries


def exported(preset: str, entries: list[dict], rows: Rows, folder: Path) -> Predictor:
    config = resolve_config(preset, overrides={"data.folds": 1})
    data = Dataset.of(Row(n, row["text"], row["label"]) for n, row in enumerate(rows))
    export_model(fit(annotate(data, word_list_of(entries), config), config).model, folder)
    return sana.load(folder)


def timings(models: list[Predictor], texts: list[str], repeats: int, clock: Callable) -> Iterator:
    jobs: dict[str, Callable] = {
        "probabilities": lambda model: model.probabilities(texts),
        "evidence": lambda model: model.predict(texts),
        "one at a time": lambda model: [model.predict([text]) for text in texts[:100]],
    }
    for name, job in jobs.items():
        seconds: list[list[float]] = [[], []]
        for _ in range(1 + repeats):  # The first warms up.
            for own, model in zip(seconds, models, strict=True):
                gc.collect()  # Or a full collection would fall on the same model each time.
                start = clock()
                job(model)
                own.append(clock() - start)
        plain, patterned = (statistics.median(own[1:]) for own in seconds)
        yield {"job": name, "without": plain, "with": patterned, "slower": patterned / plain - 1}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="A folder with train.jsonl.gz and test.jsonl.gz")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--presets", nargs="+", default=["default", "fast"])
    parser.add_argument("--train", type=int, default=400)
    parser.add_argument("--texts", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--cpu-time", action="store_true", help="For a machine that is busy")
    given = parser.parse_args()
    train = read(given.data / "train.jsonl.gz", given.train)
    test = [row["text"] for row in read(given.data / "test.jsonl.gz", given.texts)]
    for preset in given.presets:
        with tempfile.TemporaryDirectory() as folder, events.without("note", "warning"):
            pair = [
                exported(preset, entries, train, Path(folder, str(len(entries))))
                for entries in word_lists(train)
            ]
            clock = time.process_time if given.cpu_time else time.perf_counter
            for found in timings(pair, test, given.repeats, clock):
                line = json.dumps(
                    {"preset": preset, "data": given.data.name, "texts": len(test)} | found
                )
                print(line, flush=True)
                with given.output.open("a") as stream:
                    stream.write(line + "\n")
