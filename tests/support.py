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
# The shared reference run's changes to TINY.
REFERENCE = {
    "training.epochs": 6,
    "adaptation.rule": "paper",
    "adaptation.epochs": 4,
    "adaptation.keep": "last",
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


def untrained(config, classes=("neg", "pos"), **options):
    from sana.training.classification.starting_point import starting_model

    return starting_model(config, [*FILLER, *CUES["pos"], *CUES["neg"]], list(classes), **options)


def encoded(model, pairs, listed=(*CUES["pos"], *CUES["neg"])):
    from sana.analysis.experiment import encode_rows
    from sana.corpus.lexicons.annotation import Annotator
    from sana.corpus.lexicons.word_list import WordList

    annotator = Annotator("the list", WordList(dict.fromkeys(listed, 1.0)))
    return encode_rows(as_rows(pairs), model, annotator)


def as_rows(pairs):
    from sana.corpus.reading.reader import Row

    return [Row(line, text, label) for line, (text, label) in enumerate(pairs, 1)]


def write_bert(folder, tags=(), prefix="", lower_case=True):
    """Writes a random one-layer checkpoint as transformers would. Its tagger favours tag 1 on
    capitalised pieces."""
    from safetensors.numpy import save_file

    words = [*FILLER, *CUES["pos"], *CUES["neg"], "##s", "##ly", "'", "t", "cafe", "Ada", "Bo"]
    pieces, width, inner = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", *words], 8, 12
    generator, tensors = np.random.default_rng(0), {}
    tables = {"word": len(pieces), "position": 16, "token_type": 2}
    for name, rows in tables.items():
        scale = 1 if name == "word" else 0.05
        tensors[f"embeddings.{name}_embeddings.weight"] = generator.normal(0, scale, (rows, width))
    tensors["embeddings.word_embeddings.weight"][:, 0] = [9 * (p.istitle() - 0.1) for p in pieces]
    layers = {f"attention.self.{part}": (width, width) for part in ("query", "key", "value")}
    layers |= {"attention.output.dense": (width, width), "attention.output.LayerNorm": (width,)}
    layers |= {"intermediate.dense": (inner, width), "output.dense": (width, inner)}
    layers = {f"encoder.layer.0.{name}": shape for name, shape in layers.items()}
    layers |= {"embeddings.LayerNorm": (width,), "encoder.layer.0.output.LayerNorm": (width,)}
    for name, shape in layers.items():
        tensors[f"{name}.weight"] = generator.normal(len(shape) == 1, 0.1, shape)
        tensors[f"{name}.bias"] = generator.normal(0, 0.05, shape[0])
    tensors = {prefix + name: values for name, values in tensors.items()}
    if tags:
        tensors["classifier.weight"] = np.outer([0, 1], np.eye(width)[0])
        tensors["classifier.bias"] = np.array([1.5, 0])
    config = {
        "model_type": "bert",
        "num_hidden_layers": 1,
        "hidden_size": width,
        "num_attention_heads": 2,
        "intermediate_size": inner,
        "max_position_embeddings": tables["position"],
        "id2label": dict(enumerate(tags)),
    }
    folder.mkdir()
    save_file({k: v.astype(np.float32) for k, v in tensors.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": lower_case}))
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n")
    return folder


def assert_additive(prediction):
    """Checks the predicted label's evidence, and any other class's that is given."""
    sums = {prediction.label: sum(word.contribution for word in prediction.evidence)}
    for name in (prediction.evidence and prediction.evidence[0].contributions) or ():
        sums[name] = sum(word.contributions[name] for word in prediction.evidence)
    for name, total in sums.items():
        assert abs(total + prediction.bias[name] - prediction.logits[name]) < 1e-4


def run_here(
    data, out, lexicon="none", test=None, vectors=None, force=False, earlier=None, **changes
):
    options = {"test": test, "lexicon": lexicon, "vectors": vectors, "force": force}
    return run_job(data, out, settings=tiny_config(**changes).flat(), start_from=earlier, **options)


def run_job(data, out, **options):
    """Runs the real pipeline in this process, which saves importing TFX again."""
    from sana.core.run_folder import RunFolder
    from sana.pipeline.job import make_job
    from sana.pipeline.local import run_local
    from sana.pipeline.preflight import preflight

    job = make_job(data, out, **options)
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
