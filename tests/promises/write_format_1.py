"""Wrote format_1.tar.xz: what a user of release 0.1.0 (commit 5cabb88) has on disk.

Kept for the record. Never run it with a later release, which would write that release's formats.

Usage: PYTHONPATH=tests python tests/promises/write_format_1.py EMPTY_FOLDER
"""

import json
import os
import random
import shutil
import sys
import tarfile
from pathlib import Path

import sana
from pairs import TINY_PAIRS, WORDS, reversals, write_pairs
from sana.components import resolve_config
from support import FILLER, reviews, write_bert, write_csv

ARCHIVE = Path(__file__).resolve().with_name("format_1.tar.xz")
LEFT_OUT = {"pipeline", "tensorboard", "train.log"}
TOPICS = {"food": ["pizza", "soup"], "sport": ["goal", "match"], "weather": ["rain", "snow"]}
WORD_LIST = """\
entry,category
good,praise
great,praise
superb,praise
splendid,praise
bad,blame
awful,blame
dull,blame
waste of time,blame
footer,ignore
"""
GRU = {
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
    "adaptation.epochs": 1,
}
BERT = GRU | {"model.encoder": "bert", "model.pretrained": "tiny-bert"}
# The keyword arguments of sana.train for each run.
OPTIONS = {
    "one_label": {"lexicon": "data/words.csv", "settings": GRU},
    "multi_label": {"settings": GRU | {"export.abstain_below": 0.9}},
    "bert": {"settings": BERT},
    "seq2seq": {
        "lexicon": "data/glossary.tsv",
        "settings": TINY_PAIRS | {"model.encoder": "gru", "training.epochs": 8},
    },
}
DATA = {
    "one_label": "data/reviews-{}.csv",
    "multi_label": "data/topics-{}.jsonl",
    "bert": "data/reviews-{}.csv",
    "seq2seq": "data/pairs-{}.jsonl",
}
STUDY = {
    "lexicon": "data/words.csv",
    "test": "data/reviews-test.csv",
    "seeds": 2,
    "settings": GRU | {"training.epochs": 1},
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
TEXTS = {
    "one_label": REVIEWS,
    "multi_label": ["the story was a very goal pizza", "it was so snow", "the film", ""],
    "bert": REVIEWS,
    "seq2seq": ["one two five", "ten nine three four", "six  seven eight one two"],
}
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
        for index, (text, label) in enumerate(reviews(1200))
    ]
    write_csv(folder / "reviews-train.csv", rows)
    write_csv(folder / "reviews-few.csv", rows[:300])
    write_csv(folder / "reviews-test.csv", reviews(100, seed=1))
    narrow = [row for row in reviews(900, seed=2) if {"good", "bad"} & set(row[0].split())]
    write_csv(folder / "reviews-new.csv", narrow)
    (folder / "words.csv").write_text(WORD_LIST)

    write_topics(folder / "topics-train.jsonl", 1200, seed=0)
    write_topics(folder / "topics-test.jsonl", 60, seed=1)
    write_topics(folder / "topics-new.jsonl", 200, seed=2, cues=1)

    for seed, (split, count) in enumerate({"train": 1500, "test": 50, "new": 100}.items()):
        write_pairs(folder / f"pairs-{split}.jsonl", reversals(count, seed))
    (folder / "glossary.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in WORDS.items()))


def write_configurations(folder):
    folder.mkdir()
    (folder / "format_1.toml").write_text(f"format_version = 1\n{CONFIGURATION}")
    (folder / "no_version.toml").write_text(CONFIGURATION)
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in resolve_config().flat().items()]
    (folder / "every_setting.toml").write_text("".join(lines))


def answers(model, kind):
    if kind == "seq2seq":
        variants = {"default": {}, "greedy": {"greedy": True}}
    else:
        variants = {"default": {}, "all_classes": {"all_classes": True}}
    return {
        name: [answer.to_dict() for answer in model.predict(TEXTS[kind], **options)]
        for name, options in variants.items()
    }


def write_run(kind):
    """Returns the run's inputs, and what this release answers with it."""
    run, options = f"runs/{kind}", OPTIONS[kind]
    data = {split: DATA[kind].format(split) for split in ("train", "test", "new")}
    if kind == "one_label":
        sana.train("data/reviews-few.csv", run, **options)
    result = sana.train(data["train"], run, test=data["test"], **options)
    return {
        "data": data,
        "options": options,
        "texts": TEXTS[kind],
        "answers": {
            version: answers(sana.load(run, version=version), kind)
            for version in range(1, result.version + 1)
        },
        "evaluate": sana.evaluate(run, data["test"]),
        "check": sana.check(data["new"], against=run),
        "train": {
            name: getattr(result, name) for name in ("validation", "test", "lexicon", "rounds")
        },
    }


def write_study():
    data = "data/reviews-few.csv"
    estimate = sana.study(data, "study", estimate_only=True, **STUDY)
    result = sana.study(data, "study", **STUDY)
    return {"data": data, "options": STUDY, "estimate": estimate, "result": result}


def anonymous(member):
    if LEFT_OUT & set(Path(member.name).parts):
        return None
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def pack():
    with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
        for name in ("configurations", "data", "expected", "runs", "study"):
            archive.add(name, filter=anonymous)


def main(folder):
    # Every path from here on is relative, so that the files name no folder of this machine.
    os.chdir(folder)
    write_data(Path("data"))
    write_configurations(Path("configurations"))
    checkpoint = write_bert(Path(BERT["model.pretrained"]))
    Path("expected").mkdir()
    for name in [*OPTIONS, "study"]:
        expected = write_study() if name == "study" else write_run(name)
        # A result gives its word list's absolute path.
        text = json.dumps(expected, indent=1).replace(f"{Path.cwd()}/", "")
        Path(f"expected/{name}.json").write_text(text)
    shutil.rmtree(checkpoint)
    pack()


if __name__ == "__main__":
    main(sys.argv[1])
