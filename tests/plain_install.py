"""Uses every command of an install without extras. scripts/check-plain-install.sh runs this."""

import importlib
import json
import pkgutil
from importlib.util import find_spec
from pathlib import Path

import sana
from news import news, write_list
from pairs import TINY_PAIRS, reversals, write_pairs
from support import ROOT, TINY, serving, set_flags, write_csv
from support import sana as command

NEED_AN_EXTRA = (
    "sana.components",
    "sana.corpus.reading.tfds_records",
    "sana.pipeline.graph",
    "sana.pipeline.kubeflow",
    "sana.pipeline.local",
)


def check_imports():
    assert not Path(sana.__file__).is_relative_to(ROOT)
    for name in ("tfx", "apache_beam", "kfp", "tf_keras", "tensorflow_datasets"):
        assert find_spec(name) is None, f"{name} is installed"
    for module in pkgutil.walk_packages(sana.__path__, "sana."):
        if not module.name.startswith(NEED_AN_EXTRA):
            importlib.import_module(module.name)


def check_training_and_serving():
    texts, topics = news(120)
    write_csv(Path("news.csv"), zip(texts, topics, strict=True))
    write_list(Path("words.tsv"))
    listed = ["news.csv", "--lexicon", "words.tsv"]
    command("check", *listed)
    assert "Runner: direct" in command("train", *listed, "--out", "run").stderr
    assert list(Path("run/tensorboard").rglob("events.*"))
    new, truth = news(20, seed=1)
    lines = command("predict", "run", *new, "--json").stdout.splitlines()
    assert [json.loads(line)["label"] for line in lines] == truth
    with serving("run", "--embedded") as (rest, rpc):
        for url in (rest, f"grpc://{rpc}"):
            with sana.connect(url) as client:
                assert [answer.label for answer in client.predict(new)] == truth
    assert list(sana.Classifier.load("run").predict(new)) == truth


def check_other_commands():
    write_csv(Path("more.csv"), zip(*news(120, seed=2), strict=True))
    command("evaluate", "run", "more.csv")
    command("suggest", "run", "more.csv", "--output", "sheet.csv")
    command("train", "more.csv", "--from", "run", "--out", "run", "--force")
    command("diff", "run", "--data", "news.csv")
    command("package", "run", "--output", "wheels")
    command("rollback", "run")
    command("prune", "run", "--caches")
    assert Path("run/deploy/kubernetes/cpu/serving.yaml").exists()
    study = ["news.csv", "--lexicon", "words.tsv", "--seeds", 2, *set_flags(TINY)]
    command("study", *study, "--out", "study")
    write_pairs(Path("pairs.jsonl"), reversals(100))
    brief = set_flags(TINY_PAIRS | {"training.epochs": 1})
    command("train", "pairs.jsonl", "--task", "seq2seq", "--out", "pairs", "--force", *brief)
    assert command("predict", "pairs", "one two").stdout


def check_refusals():
    train = ["train", "news.csv", "--out", "refused"]
    cluster = ["--image", "sana", "--pipeline-root", "s3://b/root", "--output", "spec.yaml"]
    for arguments in (
        [*train, "--runner", "tfx"],
        [*train, "--set", 'runtime.beam_args=["--direct_num_workers=2"]'],
        ["compile", "s3://b/news.csv", *cluster],
        ["batch", "run", "news.csv", "--out", "answers"],
    ):
        assert 'pip install ".[pipeline]"' in command(*arguments, status=2).stderr
    assert 'pip install ".[tfds]"' in command("check", "tfds:ag_news_subset", status=2).stderr


if __name__ == "__main__":
    for check in (check_imports, check_refusals, check_training_and_serving, check_other_commands):
        check()
        print(f"{check.__name__} passed.", flush=True)
