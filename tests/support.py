"""Made-up reviews, tiny settings and helpers that the tests share."""

import contextlib
import csv
import json
import os
import random
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parent.parent
SANA = str(Path(sys.executable).with_name("sana"))
CUES = {"pos": ["good", "great", "superb"], "neg": ["bad", "awful", "dull"]}
FILLER = ["the", "film", "plot", "was", "and", "actor", "scene", "very", "a", "story", "it", "so"]
# Five classes of very unequal sizes, each with its share of the rows and its cue words.
TOPICS = {
    "billing": (0.5, ["invoice", "refund", "charge"]),
    "delivery": (0.25, ["parcel", "courier"]),
    "account": (0.13, ["password", "login"]),
    "fault": (0.08, ["broken", "crash"]),
    "legal": (0.04, ["lawyer"]),
}
TOPIC_CUES = {name: cues for name, (_, cues) in TOPICS.items()}
TINY = {
    "model.encoder": "gru",
    "words.max_words": 40,
    "model.attended_words": 30,
    "model.embedding_size": 8,
    "model.hidden_size": 6,
    "model.attention_size": 5,
    "model.dropout": 0.1,
    "model.embedding_dropout": 0.1,
    "model.word_dropout": 0.0,
    "training.epochs": 3,
    "training.learning_rate": 0.02,
    "adaptation.rounds": 2,
    "adaptation.epochs": 2,
}
# The two shared runs' changes to TINY.
REFERENCE = {
    "training.epochs": 6,
    "adaptation.rule": "paper",
    "adaptation.epochs": 4,
    "adaptation.keep": "last",
}
SIGNED = {"training.epochs": 6, "adaptation.epochs": 4, "adaptation.keep": "last"}
TEXTS = ["the film was great", "so dull, so awful", "", "İ\u200b good 😀 电影", "a " * 60]


def reviews(count, seed=0):
    """Returns (text, label) pairs in which one cue word gives the label."""
    generator = random.Random(seed)
    rows = []
    for index in range(count):
        label = list(CUES)[index % 2]
        words = generator.choices(FILLER, k=generator.randint(5, 12))
        words.insert(generator.randrange(len(words) + 1), generator.choice(CUES[label]))
        rows.append((" ".join(words), label))
    return rows


def tickets(count, seed=0):
    """Returns (text, label) pairs in the classes of TOPICS. About a fifth repeat an earlier text,
    some of them in capitals or with other spacing."""
    generator = random.Random(seed)
    rows = []
    for label, (share, cues) in TOPICS.items():
        texts = []
        for index in range(round(share * count)):
            if index % 5 == 4:
                text = generator.choice(texts)
                texts.append(generator.choice([text, text.upper(), text.replace(" ", "  ")]))
                continue
            words = generator.choices(FILLER, k=generator.randint(5, 12))
            words.insert(generator.randrange(len(words) + 1), generator.choice(cues))
            texts.append(" ".join(words))
        rows += [(text, label) for text in texts]
    generator.shuffle(rows)
    return rows


def write_csv(path, rows, header=("text", "label")):
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([header, *rows])
    return path


def write_cues(path):
    path.write_text("\n".join([*CUES["pos"], *CUES["neg"], "unheard"]))
    return path


def write_topic_cues(path):
    """Also lists "film", which says nothing of the class."""
    lines = [f"{cue},{name}" for name, cues in TOPIC_CUES.items() for cue in cues]
    path.write_text("\n".join([*lines, "film,legal"]))
    return path


def tiny_config(**changes):
    """Keyword names use a double underscore for the dot."""
    from sana.core.settings import resolve_config

    return resolve_config(overrides=TINY | {k.replace("__", "."): v for k, v in changes.items()})


def set_flags(settings):
    return [
        part for key, value in settings.items() for part in ("--set", f"{key}={json.dumps(value)}")
    ]


def sana(*arguments, status=0, **options):
    done = subprocess.run(
        [SANA, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=600, **options
    )
    assert done.returncode == status, done.stderr
    return done


def untrained(config, classes=("neg", "pos"), word_list=None, vectors=None):
    """Returns a new classifier that knows the words of `reviews`."""
    from sana.corpus.lexicons.word_list import WordList
    from sana.training.classification.starting_point import starting_model
    from sana.training.task import Start

    text = " ".join([*FILLER, *CUES["pos"], *CUES["neg"]])
    data = dataset((text, name) for name in classes)
    return starting_model(data, word_list or WordList(), Start(vectors=vectors or {}), config)


def annotated(pairs, config, listed=(*CUES["pos"], *CUES["neg"]), validation=None):
    """Marks the `listed` words in (text, label) pairs."""
    from sana.corpus.lexicons.word_list import WordList
    from sana.training.path import annotate

    word_list, held = WordList(dict.fromkeys(listed, 1.0)), validation and dataset(validation)
    return annotate(dataset(pairs), word_list, config, held, strict=False)


def encoded(model, pairs, listed=(*CUES["pos"], *CUES["neg"])):
    """Returns the rows that `model` would train on, in the order given."""
    from sana.training.classification.text_rows import text_rows

    config = tiny_config(words__max_words=model.outline.max_words)
    return text_rows(model, annotated(pairs, config, listed).data, np.arange(len(pairs)))


def dataset(pairs):
    from sana.corpus.dataset import Dataset

    return Dataset.of(as_rows(pairs))


def as_rows(pairs):
    from sana.corpus.reading.row import Row

    return [Row(line, text, label) for line, (text, label) in enumerate(pairs, 1)]


def with_outline(model, **changes):
    """Returns a copy of a model with other classes or limits."""
    state = model.to_state()
    return model.from_state(state._replace(facts=state.facts | changes))


def assert_same_weights(model, other):
    for ours, theirs in zip(model.get_weights(), other.get_weights(), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def assert_additive(prediction):
    """Checks the predicted label's evidence, and any other class's that is given."""
    sums = {prediction.label: sum(word.contribution for word in prediction.evidence)}
    for name in (prediction.evidence and prediction.evidence[0].contributions) or ():
        sums[name] = sum(word.contributions[name] for word in prediction.evidence)
    for name, total in sums.items():
        assert abs(total + prediction.bias[name] - prediction.logits[name]) < 1e-4


def run_here(
    data,
    out,
    lexicon=None,
    test=None,
    vectors=None,
    force=False,
    earlier=None,
    validation=None,
    runner="direct",
    **changes,
):
    options = {"test": test, "lexicon": lexicon, "vectors": vectors, "force": force}
    options |= {"start_from": earlier, "validation": validation, "runner": runner}
    return run_job(data, out, settings=tiny_config(**changes).flat(), **options)


def run_job(data, out, runner="direct", **options):
    """Runs the real steps in this process, which saves importing the frameworks again."""
    from sana.pipeline import worker

    with prepared_job(data, out, runner=runner, **options) as job:
        return worker.run_job(job)


def prepared_job(data, out, **options):
    """Checks and reads a job's inputs, as `sana.train` does before it starts the pipeline."""
    from sana.pipeline.job import make_job
    from sana.pipeline.preflight import Sources, prepared

    sources = Sources(data, *map(options.get, ("test", "validation", "unlabelled")))
    return prepared(make_job(data, out, **options), sources)


def use_small_shards(monkeypatch):
    """Makes a hundred rows enough for several shards of every kind."""
    for name, size in {
        "components.ingest._SHARD_ROWS": 50,
        "training.frozen.state_cache._SHARD_WORDS": 500,
        "training.sweep._SHARD_WORDS": 500,
        "training.classification.ngram_matrix.PART_WORDS": 500,
        "training.frozen.counterfactuals._CHUNK_CELLS": 50,
    }.items():
        monkeypatch.setattr(f"sana.{name}", size)


def environment_with(*folders):
    """Returns the environment for a process that can also import from `folders`."""
    paths = [*map(str, folders), os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for unbound in sockets:
            unbound.bind(("127.0.0.1", 0))
        return [bound.getsockname()[1] for bound in sockets]


@contextlib.contextmanager
def serving(run, *flags, env=None):
    """Runs `sana serve` on loopback, and yields its REST and gRPC addresses."""
    rest, rpc = free_ports(2)
    command = [SANA, "serve", run, "--rest-port", str(rest), "--grpc-port", str(rpc), *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=env) as process:
        try:
            wait_until(lambda: process.poll() is not None or all(map(listens, (rest, rpc))))
            assert process.poll() is None
            yield f"http://127.0.0.1:{rest}", f"127.0.0.1:{rpc}"
        finally:
            process.terminate()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def assert_same_run(path, other, texts):
    """Checks that two runs' first versions hold the same model, record, data and report."""
    from sana import load
    from sana.core.run_folder import RunFolder
    from sana.runs.recipe import Recipe
    from sana.runs.version_data import VersionData
    from sana.serving.model_info import read_info

    def kept(run):
        records = run.record_folder(1)
        return {
            "model": read_info(run.model(1)),
            "record": run.record(1),
            "recipe": vars(Recipe.read(records)) | {"options": None},  # They name the runner.
            "data": VersionData.read(records),
            "audits": {audit.name: audit.read_text() for audit in run.path.glob("audits/*")},
            "logs": sorted(
                log.relative_to(run.path) for log in run.tensorboard.glob("*/*/") if log.is_dir()
            ),
            "predictions": load(run.path).predict(texts),
        }

    ours, theirs = kept(RunFolder(path)), kept(RunFolder(other))
    for name in ours:
        assert ours[name] == theirs[name], name
