"""The two halves of scripts/check-package.sh. `compare` runs where only a wheel is installed."""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

WORDS = [
    {"word": "referee", "category": "Sport"},
    {"word": "goal*", "category": "Sport"},
    {"word": "no ... today", "category": "Weather"},
    {"word": "garlic", "category": "Cooking"},
    {"word": "<money>", "category": "Cooking", "always": True},
    {"word": "again", "category": "ignore"},
]
TEXTS = ["Soup for $4.50", "Qzx vrbl wkkt pfft zzyq", "雨 <b>Regen</b> &amp; pluie 🌧", ""]


def package():
    """Trains the default model, and a static one with another kind of tokenizer."""
    os.environ["SANA_BFLOAT16"] = "0"
    from tiny_checkpoints import write_checkpoint

    import sana
    from news import news

    Path("words.json").write_text(json.dumps(WORDS))
    unigram = str(write_checkpoint(Path(".unigram"), "xlm-roberta"))
    static = {"model.encoder": "static", "model.pretrained": unigram}
    texts = [*news(20, seed=1)[0], *TEXTS]
    for name, settings in {"default": {}, "static": static}.items():
        run = Path(name, "run")
        sana.Classifier("words.json", settings=settings).fit(*news(120)).save(run)
        sana.package(run, name)
        answers = [answer.to_dict() for answer in sana.load(run).predict(texts)]
        Path(name, "answers.json").write_text(json.dumps(dict(zip(texts, answers, strict=True))))


def compare(folder):
    import sana_model

    assert sys.version_info[:2] == (3, 11)
    for name in ("sana", "tensorflow", "keras", "onnx"):
        assert find_spec(name) is None, f"{name} is installed"
    expected, model = json.loads(Path(folder, "answers.json").read_text()), sana_model.load()
    assert_close(
        [answer.to_dict() for answer in model.predict(list(expected))], [*expected.values()]
    )
    probabilities = [
        [a["probabilities"][name] for name in model.classes] for a in expected.values()
    ]
    assert_close(model.probabilities(list(expected)).tolist(), probabilities)
    assert expected[TEXTS[0]]["rule"] == "<money>"
    assert expected[TEXTS[1]]["unfamiliar"]
    print(f"The wheel in {folder} answers as its run does.")


def assert_close(ours, theirs, place="answers"):
    """Compares JSON values. Only floats may differ, and by little."""
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys(), place
        for key in theirs:
            assert_close(ours[key], theirs[key], f"{place}.{key}")
    elif isinstance(theirs, list):
        assert len(ours) == len(theirs), place
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_close(*pair, f"{place}[{index}]")
    elif isinstance(ours, float):
        assert np.isclose(ours, theirs, 1e-4, 1e-3), (place, ours, theirs)
    else:
        assert ours == theirs, (place, ours, theirs)


if __name__ == "__main__":
    {"package": package, "compare": compare}[sys.argv[1]](*sys.argv[2:])
