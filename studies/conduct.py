"""Runs a study from start to report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sana.analysis.evaluation.intervals import paired_difference
from sana.core import events
from sana.core.errors import SanaError
from sana.core.files import atomic_file, write_json
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.row import Row
from sana.studies import extras
from sana.studies.arms import TITLES, Arms, Run
from sana.studies.estimate import estimate
from sana.studies.label_curve import label_curve
from sana.studies.materials import load_materials
from sana.studies.report import study_report
from sana.studies.request import FORMAT_VERSION, Request, StudyFolder
from sana.studies.trials import hold_out, sample
from sana.studies.verdict import verdict
from sana.training.devices import strategy_named

_TESTS = {
    "test": "Test rows",
    "other_domain": "Other domain",
    "before_attack": "Before attack",
    "after_attack": "After attack",
}
_CONTRASTS = [("adapted", other) for other in ("none", "list", "random", "linear")]
_CONTRASTS += [("list", "none"), ("none", "linear")]
_CURVE_ARMS = ("linear", "none", "adapted")
_CURVE_STEP, _CURVE_POINTS, _FEWEST_ROWS = 3, 3, 50
Scores = Mapping[Run, Mapping[str, np.ndarray]]


def conduct(request: Request, folder: StudyFolder, estimate_only: bool) -> dict[str, Any]:
    strategy_named(request.config.runtime.strategy)
    materials = load_materials(request)
    arms = Arms(materials, request.config, folder)
    size, tests = len(materials.rows), materials.tests
    seeds = [(request.config.seed + step) % 2**31 for step in range(request.seeds)]
    runs = [Run(arm, size, seed) for seed in seeds for arm in arms.names]
    sizes = _smaller_sizes(arms, seeds) if request.learning_curve else []
    curve_arms = [arm for arm in _CURVE_ARMS if arm in arms.names]
    runs += [Run(arm, rows, seed) for rows in sizes for seed in seeds for arm in curve_arms]
    pending = [run for run in runs if not arms.results.has(arms.scores_name(run, tests))]
    expected = estimate(arms, pending, request)
    if estimate_only:
        return {"estimate": expected}
    events.note(expected["summary"])

    with folder.locked():
        coverage = _coverage(arms, seeds[0], request.lexicon)
        scores = {
            run: arms.scores(run, tests, f"{number} of {len(runs)}. {_title(run)}")
            for number, run in enumerate(runs, 1)
        }
        if materials.synonyms:
            attacked = extras.adversarial_tests(arms, materials.synonyms, seeds[0])
            tests = tests | attacked
            for run in (run for run in runs if run.size == size and attacked):
                scores[run] |= arms.scores(run, attacked, f"{_title(run)}, attacked")
            if not attacked:
                events.warn("Synonyms deceived no model, so robustness is left out. Is it English?")
        study: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "data": Path(request.survey.source).name,
            "lexicon": Path(request.lexicon).name,
            "rows": size,
            "seeds": seeds,
            "coverage": coverage,
            "arms": {arm: TITLES[arm] for arm in arms.names},
            "tests": {key: {"title": _TESTS[key]} | _compare(scores, size, key) for key in tests},
        }
        curve = {rows: _compare(scores, rows, "test") for rows in [*sizes, size]} if sizes else {}
        study["learning_curve"] = [{"training_rows": n} | point for n, point in curve.items()]
        study["label_curve"] = list(label_curve(arms, seeds)) if request.learning_curve else []
        study["faithfulness"] = extras.faithfulness(arms, seeds[0]) if request.faithfulness else {}
        study["verdict"] = list(verdict(study["tests"], curve))
        write_json(folder.figures, study)
        with atomic_file(folder.report) as stream:
            stream.write(study_report(study))
    return study


def _title(run: Run) -> str:
    return f"{TITLES[run.arm]}, {run.size:,} rows, seed {run.seed}"


def _smaller_sizes(arms: Arms, seeds: Sequence[int]) -> list[int]:
    rows = arms.materials.rows

    def can_train(chosen: list[Row]) -> bool:
        return all(
            len({row.label for row in part}) > 1 for part in hold_out(chosen, arms.config.data)
        )

    sizes = [len(rows) // _CURVE_STEP**step for step in range(_CURVE_POINTS, 0, -1)]
    sizes = [
        size
        for size in sizes
        if size >= _FEWEST_ROWS and all(can_train(sample(rows, size, seed)) for seed in seeds)
    ]
    if not sizes:
        events.warn(f"{len(rows):,} rows are too few for a learning curve, so it is left out.")
    return sizes


def _coverage(arms: Arms, seed: int, source: str) -> dict[str, float]:
    """Returns the share of the training words that the list, and a random one, mark."""
    if not (lexicon := arms.materials.lexicon):
        return {}
    with events.without("note"):
        trials = arms.trials(len(arms.materials.rows), seed)
        lexicons = {"list": lexicon, "random": arms.random_lexicon(trials, lexicon)}
        coverage = {name: arms.coverage(trials, found) for name, found in lexicons.items()}
    ignores = isinstance(lexicon.lexicon, WordList) and lexicon.lexicon.ignored
    if not coverage["list"] and not ignores:
        raise SanaError(
            f"--lexicon {source} marks no word in the training texts; check it with `sana check`."
        )
    return coverage


def _compare(scores: Scores, size: int, test: str) -> dict[str, Any]:
    by_arm: dict[str, list[np.ndarray]] = {}
    for run in (run for run in scores if run.size == size):
        by_arm.setdefault(run.arm, []).append(scores[run][test])
    right = {arm: np.array(flags) for arm, flags in by_arm.items()}
    return {
        "rows": right["none"].shape[1],
        "accuracy": {
            arm: {"mean": float(flags.mean()), "by_seed": flags.mean(1).tolist()}
            for arm, flags in right.items()
        },
        "differences": {
            f"{arm} - {other}": paired_difference(right[arm], right[other])
            for arm, other in _CONTRASTS
            if arm in right and other in right
        },
    }
