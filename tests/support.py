"""Made-up reviews, tiny settings and helpers that the tests share."""

import contextlib
import csv
import json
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
TINY = {
    "words.max_words": 40,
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


def write_csv(path, rows, header=("text", "label")):
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([header, *rows])
    return path


def write_cues(path):
    path.write_text("\n".join([*CUES["pos"], *CUES["neg"], "unheard"]))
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


def untrained(config):
    from sana.models.text_model import TextModel

    return TextModel.initial(config, [*FILLER, *CUES["pos"], *CUES["neg"]], sorted(CUES), {})


def encoded(model, pairs, listed=(*CUES["pos"], *CUES["neg"])):
    from sana.corpus.vocabulary import FIRST_WORD_ID
    from sana.models.rows import Rows

    words = [word for text, _ in pairs for word in text.split()]
    per_word = {
        "word_ids": np.array([model.words.index(w) + FIRST_WORD_ID for w in words], np.int32),
        "annotation": np.array([word in listed for word in words], np.float32),
    }
    labels = np.array([model.classes.index(label) for _, label in pairs], np.int32)
    return Rows(np.array([len(text.split()) for text, _ in pairs]), per_word, {"label": labels})


def run_here(data, out, lexicon="none", test=None, vectors=None, force=False, **changes):
    """Runs the real pipeline in this process, which saves importing TFX again."""
    from sana.core.run_folder import RunFolder
    from sana.pipeline.job import make_job
    from sana.pipeline.local import run_local
    from sana.pipeline.preflight import preflight

    job = make_job(
        data, out, test, lexicon, vectors, settings=tiny_config(**changes).flat(), force=force
    )
    with RunFolder(out).locked():
        return run_local(preflight(job))


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for unbound in sockets:
            unbound.bind(("127.0.0.1", 0))
        return [bound.getsockname()[1] for bound in sockets]


@contextlib.contextmanager
def serving(run, *flags):
    """Runs `sana serve` on loopback, and yields its REST and gRPC addresses."""
    rest, rpc = free_ports(2)
    command = [SANA, "serve", run, "--rest-port", str(rest), "--grpc-port", str(rpc), *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: process.poll() is not None or all(map(_listens, (rest, rpc))))
            assert process.poll() is None
            yield f"http://127.0.0.1:{rest}", f"127.0.0.1:{rpc}"
        finally:
            process.terminate()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
