"""Asks a built wheel and its run about the same texts, and compares their answers."""

import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sana.core.errors import SanaError, quote
from sana.serving.runtime.prediction import Prediction
from sana.serving.runtime.predictor import Predictor

Answer = dict[str, Any]  # From `Prediction.to_dict`.
TOLERANCE = 0.001  # Of a probability.
_EVIDENCE_TOLERANCE = 0.01
_LEAST_AGREEMENT, _MOST_MEAN_SHIFT = 0.98, 0.03  # For int8.
_REPORT = "use `sana serve`, and report this"
_DECISIONS = ("label", "labels", "abstained")
# They reach what a run's own texts may not.
AWKWARD_TEXTS = [
    "",
    "Won&#39;t <b>pay</b> $1,200.50 at https://a.example/b?c=d or +44 20 7946 0958<br />",
    "İyi STRASSE cafe\u0301 ＡＢ soft\xadware ΟΔΟΣ بَطِيء हिन्दी 这部电影很好 👍🏽🇫🇷",
]
_ASK = """
import importlib, json, sys
sys.path.insert(0, sys.argv[1])
sys.modules.update(sana=None, tensorflow=None)  # So that importing either fails.
answers = importlib.import_module(sys.argv[2]).load().predict(json.load(sys.stdin))
json.dump([answer.to_dict() for answer in answers], sys.stdout)
"""


class Agreement(NamedTuple):
    texts: int
    same_labels: float  # The share of the texts.
    largest_shift: float  # Of a probability.


def wheel_answers(wheel: Path, name: str, texts: list[str]) -> list[Answer]:
    """Unpacks the wheel, and runs it in a process that can import neither SANA nor TensorFlow."""
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
        command = [sys.executable, "-c", _ASK, folder, name]
        done = subprocess.run(
            command, input=json.dumps(texts).encode(), capture_output=True, cwd=folder
        )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise SanaError(
            f"The wheel did not run ({cause or f'status {done.returncode}'}), so none was "
            "written; check this install with `pip check`."
        )
    return json.loads(done.stdout)


def check_wheel(wheel: Path, name: str, run: Predictor, texts: list[str], int8: bool) -> Agreement:
    """Raises unless the wheel answers as the run does. With `int8`, the figures are of `texts`."""
    asked = [*texts, *AWKWARD_TEXTS]
    ours, theirs = (
        wheel_answers(wheel, name, asked),
        list(map(Prediction.to_dict, run.predict(asked))),
    )
    for text, our, their in zip(asked, ours, theirs, strict=True):
        differences = _reading_differences(our, their)
        _refuse(text, differences or ([] if int8 else _answer_differences(our, their, run)))
    pairs = list(zip(ours, theirs, strict=True))[: len(texts) if int8 else None]
    shifts = [_shift(our, their) for our, their in pairs]
    same = float(np.mean([_labels(our) == _labels(their) for our, their in pairs]))
    flags = [
        text
        for text, (a, b) in zip(asked, pairs, strict=False)
        if a.get("unfamiliar") != b.get("unfamiliar")
    ]
    if int8 and not (same >= _LEAST_AGREEMENT and np.mean(shifts) <= _MOST_MEAN_SHIFT):
        raise SanaError(
            f"With --int8, {same:.1%} of {len(pairs):,} texts keep their labels, and a probability "
            f"moves by {np.mean(shifts):.3f} on average. The limits are {_LEAST_AGREEMENT:.0%} and "
            f"{_MOST_MEAN_SHIFT}, so no wheel was written; package it without --int8."
        )
    # A training text may lie on the very limit of the familiar, where rounding decides.
    if len(flags) > 1 + (1 - _LEAST_AGREEMENT) * len(pairs):
        _refuse(flags[0], ["unfamiliar"], "package it without --int8" if int8 else _REPORT)
    return Agreement(len(pairs), same, max(shifts))


def _refuse(text: str, differences: list[str], remedy: str = _REPORT) -> None:
    if differences:
        raise SanaError(
            f"The wheel and the run differ in {' and '.join(differences)} for the text "
            f"{quote(text)}, so no wheel was written; {remedy}."
        )


def _reading_differences(ours: Answer, theirs: Answer) -> list[str]:
    """Returns the fields that differ, of those that no rounding can change."""
    spans = [[(word["start"], word["end"]) for word in a["evidence"]] for a in (ours, theirs)]
    return _unequal(ours, theirs, ("truncated", "rule")) + ["words"] * (spans[0] != spans[1])


def _answer_differences(ours: Answer, theirs: Answer, run: Predictor) -> list[str]:
    if not _shift(ours, theirs) <= TOLERANCE:
        return ["probabilities"]
    if differences := _unequal(ours, theirs, _DECISIONS):
        return [] if _is_on_an_edge(theirs, run) else differences
    our_words, their_words = (
        [(w["attention"], w["contribution"]) for w in a["evidence"]] for a in (ours, theirs)
    )
    is_close = np.allclose(our_words, their_words, TOLERANCE, _EVIDENCE_TOLERANCE)
    return [] if is_close else ["evidence"]


def _is_on_an_edge(answer: Answer, run: Predictor) -> bool:
    """Says whether rounding could decide: at a tie, a threshold or the point of abstaining."""
    probabilities = np.array(list(answer["probabilities"].values()))
    gaps = [probabilities - run.decision.thresholds, np.diff(np.sort(probabilities)[-2:])]
    if run.abstain_below:
        gaps += [side - run.abstain_below for side in (probabilities, 1 - probabilities)]
    return bool(np.any(np.abs(np.concatenate(gaps)) <= TOLERANCE))


def _unequal(ours: Answer, theirs: Answer, fields: Iterable[str]) -> list[str]:
    return [field for field in fields if ours.get(field) != theirs.get(field)]


def _labels(answer: Answer) -> list[str]:
    return answer.get("labels", [answer["label"]])


def _shift(ours: Answer, theirs: Answer) -> float:
    our, their = ([*answer["probabilities"].values()] for answer in (ours, theirs))
    return float(np.abs(np.subtract(our, their)).max())
