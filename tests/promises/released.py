"""What the releases stored and answered, and how to compare a later one with them.

The tests in this folder use only the public interface. They must pass unchanged in every release.
"""

import json
from pathlib import Path

import pytest

CLASSIFIERS = ["one_label", "multi_label", "bert"]
KINDS = [*CLASSIFIERS, "seq2seq"]
# Other CPUs and TensorFlow versions round differently.
TOLERANCE = 1e-3


def expected(name):
    """Returns the inputs and results of a stored run or study. Needs the `stored` fixture."""
    return json.loads(Path(f"expected/{name}.json").read_text("utf-8"))


def contents(folder):
    """Returns each file's bytes, by its path within the folder."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def assert_same(found, released, place="result"):
    """Compares nested values. A dictionary may have gained keys."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert key in found, f"{place} lacks {key}"
            assert_same(found[key], value, f"{place}.{key}")
    elif isinstance(released, list):
        assert len(found) == len(released), place
        for index, value in enumerate(released):
            assert_same(found[index], value, f"{place}[{index}]")
    elif isinstance(released, float):
        assert found == pytest.approx(released, abs=TOLERANCE), place
    else:
        assert found == released, place


def assert_has_keys(found, released, place="result"):
    """Checks the keys of nested dictionaries, whatever their values are."""
    for key, value in released.items():
        assert key in found, f"{place} lacks {key}"
        if isinstance(value, dict):
            assert_has_keys(found[key], value, f"{place}.{key}")


def assert_answers(model, kind, version=None):
    """Checks that a loaded model or a client answers as the stored version did."""
    released = expected(kind)
    answers = released["answers"][str(version or max(released["answers"]))]
    for option, wanted in answers.items():
        options = {} if option == "default" else {option: True}
        found = [answer.to_dict() for answer in model.predict(released["texts"], **options)]
        assert_same(found, wanted, option)
