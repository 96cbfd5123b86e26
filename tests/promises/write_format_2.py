"""Wrote format_2.tar.xz: what a user of commit 98acc1a has on disk.

Kept for the record. Never run it with a later release, which would write that release's formats.

Usage, in a checkout of that commit: PYTHONPATH=tests python write_format_2.py EMPTY_FOLDER
"""

import json
import os
import pickle
import random
import shutil
import sys
import tarfile
from pathlib import Path

import pandas as pd
from tiny_checkpoints import write_checkpoint

import sana
from pairs import TINY_PAIRS, WORDS, reversals, write_pairs
from sana.core.settings import resolve_config
from support import FILLER, TINY, reviews, write_csv

ARCHIVE = Path(__file__).resolve().with_name("format_2.tar.xz")
LEFT_OUT = {"pipeline", "tensorboard", "train.log"}
TOPICS = {"food": ["pizza", "soup"], "sport": ["goal", "match"], "weather": ["rain", "snow"]}
WORD_LIST = """\
entry,category
good,pos
great,pos
splendid*,pos
bad,neg
awful,neg
waste of time,neg
foot*,ignore
"""
FROZEN = {"model.pretrained": "tiny-bert", "model.window": 24, "data.folds": 2}
SHORT = {"training.epochs": 2, "adaptation.epochs": 1}
# `sana.train` makes these, with these keyword arguments.
TRAINED = {
    "frozen": {
        "lexicon": "data/words.csv",
        "unlabelled": "data/reviews-unlabelled.txt",
        "settings": FROZEN | SHORT,
    },
    "seq2seq": {
        "lexicon": "data/glossary.tsv",
        "settings": TINY_PAIRS | {"model.encoder": "gru", "training.epochs": 8},
    },
}
# `sana.Classifier` makes these, with these parameters, and saves them.
SAVED = {
    "static": {
        "lexicon": "data/words.csv",
        "preset": "fast",
        "settings": FROZEN | SHORT | {"export.thresholds": {"pos": 0.2}},
    },
    "multi_label": {"settings": FROZEN | SHORT | {"export.abstain_below": 0.9}},
    "recurrent": {
        "lexicon": "data/words.csv",
        "settings": TINY | {"data.folds": 1, "adaptation.rounds": 1},
    },
}
DATA = {"multi_label": "data/topics-{}.jsonl", "seq2seq": "data/pairs-{}.jsonl"}
STUDY = {
    "lexicon": "data/words.csv",
    "test": "data/reviews-test.csv",
    "seeds": 2,
    "settings": FROZEN | {"data.folds": 1, "training.epochs": 1, "adaptation.epochs": 1},
}
REVIEWS = [
    "the film was superb",
    "So DULL, so awful!",
    "footer the plot was good",
    "a splendid story",
    "",
    "İ\u200b good 😀 电影",
    "a " * 60,
]
CONFIGURATION = """\
seed = 7

[model]
hidden_size = 12
dropout = 0.25

[training]
epochs = 3
class_weights = {pos = 3.0}

[adaptation]
rule = "paper"
"""
TEXTS = {
    "multi_label": ["the story was a very goal pizza", "it was so snow", "the film", ""],
    "seq2seq": ["one two five", "ten nine three four", "six  seven eight one two"],
}


def write_topics(path, count, seed, cues=2):
    generator = random.Random(seed)
    with path.open("w") as stream:
        for _ in range(count):
            labels = generator.sample(list(TOPICS), generator.randint(0, 2))
            words = generator.choices(FILLER, k=6)
            words += [generator.choice(TOPICS[label][:cues]) for label in labels]
            print(json.dumps({"text": " ".join(words), "labels": labels}), file=stream)


def write_data(folder):
    """The `new` files are for training on. They hold too little to pass the `test` files alone."""
    folder.mkdir()
    rows = [
        (f"{text} footer" if index % 5 == 0 else text, label)
        for index, (text, label) in enumerate(reviews(400))
    ]
    write_csv(folder / "reviews-train.csv", rows)
    write_csv(folder / "reviews-few.csv", rows[:120])
    write_csv(folder / "reviews-test.csv", reviews(100, seed=1))
    narrow = [row for row in reviews(300, seed=2) if {"good", "bad"} & set(row[0].split())]
    write_csv(folder / "reviews-new.csv", narrow)
    (folder / "reviews-unlabelled.txt").write_text("\n".join(t for t, _ in reviews(60, seed=3)))
    (folder / "words.csv").write_text(WORD_LIST)

    write_topics(folder / "topics-train.jsonl", 400, seed=0)
    write_topics(folder / "topics-test.jsonl", 60, seed=1)
    write_topics(folder / "topics-new.jsonl", 100, seed=2, cues=1)

    for seed, (split, count) in enumerate({"train": 1500, "test": 50, "new": 100}.items()):
        write_pairs(folder / f"pairs-{split}.jsonl", reversals(count, seed))
    (folder / "glossary.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in WORDS.items()))


def write_configurations(folder):
    """Returns every setting that each file gave."""
    folder.mkdir()
    (folder / "recurrent.toml").write_text(f"format_version = 2\n{CONFIGURATION}")
    (folder / "seed.toml").write_text("format_version = 2\nseed = 3\n")
    (folder / "recall.toml").write_text("format_version = 2\n[export]\nrecall = { pos = 0.9 }\n")
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in resolve_config().flat().items()]
    (folder / "every_setting.toml").write_text("".join(lines))
    return {path.stem: resolve_config(file=path).flat() for path in sorted(folder.iterdir())}


def answers(model, kind):
    option = "greedy" if kind == "seq2seq" else "all_classes"
    return {
        name: [answer.to_dict() for answer in model.predict(TEXTS.get(kind, REVIEWS), **options)]
        for name, options in {"default": {}, option: {option: True}}.items()
    }


def save(kind, path, run):
    frame = pd.read_json(path, lines=True) if kind == "multi_label" else pd.read_csv(path)
    classifier = sana.Classifier(**SAVED[kind]).fit(frame["text"], frame.iloc[:, 1].tolist())
    # A pickle holds what the report is made from, until the report is made, as saving does.
    Path(f"pickles/{kind}.pickle").write_bytes(pickle.dumps(classifier))
    version = classifier.save(run, force=True)
    if kind == "static":
        Path("pickles/reported.pickle").write_bytes(pickle.dumps(classifier))
    return version


def write_run(kind):
    """Returns the run's inputs, and what this release answers with it."""
    run, pattern = f"runs/{kind}", DATA.get(kind, "data/reviews-{}.csv")
    data = {split: pattern.format(split) for split in ("train", "test", "new")}
    if kind == "recurrent":
        save(kind, "data/reviews-few.csv", run)
    if kind in SAVED:
        latest = save(kind, data["train"], run)
    else:
        result = sana.train(data["train"], run, test=data["test"], **TRAINED[kind])
        latest, parts = result.version, ("validation", "test", "lexicon", "rounds")
        expect(f"{kind}-train", {name: getattr(result, name) for name in parts})
    return {
        "data": data,
        "options": (TRAINED | SAVED)[kind],
        "texts": TEXTS.get(kind, REVIEWS),
        "answers": {
            version: answers(sana.load(run, version=version), kind)
            for version in range(1, latest + 1)
        },
        "evaluate": sana.evaluate(run, data["test"]),
        "check": sana.check(data["new"], against=run),
    }


def write_study():
    data = "data/reviews-few.csv"
    estimate = sana.study(data, "study", estimate_only=True, **STUDY)
    result = sana.study(data, "study", **STUDY)
    return {"data": data, "options": STUDY, "estimate": estimate, "result": result}


def expect(name, value):
    # A result gives its word list's absolute path.
    text = json.dumps(value, indent=1).replace(f"{Path.cwd()}/", "")
    Path(f"expected/{name}.json").write_text(text)


def anonymous(member):
    if LEFT_OUT & set(Path(member.name).parts):
        return None
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def pack():
    for cache in list(Path().glob("**/states")):
        shutil.rmtree(cache)
    with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
        for name in sorted(Path().iterdir()):
            archive.add(name, filter=anonymous)


def main(folder):
    # Every path from here on is relative, so that the files name no folder of this machine.
    os.chdir(folder)
    write_data(Path("data"))
    write_checkpoint(Path(FROZEN["model.pretrained"]))
    Path("expected").mkdir()
    Path("pickles").mkdir()
    expect("configurations", write_configurations(Path("configurations")))
    for kind in [*SAVED, *TRAINED]:
        expect(kind, write_run(kind))
    expect("study", write_study())
    pack()


if __name__ == "__main__":
    main(sys.argv[1])
