"""A study's optional parts: faithfulness and robustness."""

import random
from dataclasses import replace
from typing import Any

from sana.core.code_digest import code_digest
from sana.core.files import digest
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.row import Row
from sana.corpus.synonyms import Synonyms
from sana.corpus.words import split_texts
from sana.serving.runtime.live_predictor import LivePredictor
from sana.studies.arms import TITLES, Arms, Run
from sana.studies.attack import find_transfers, threat_config
from sana.studies.explaining.attention_tests import permutation_tvds, shapley_divergences
from sana.studies.explaining.case import cases_of
from sana.studies.explaining.explainers import explainers
from sana.studies.explaining.faithfulness import judge
from sana.studies.trials import NO_LIST, sample
from sana.training.task import Start

# Occlusion and C-Shapley take time by the square of a text's length.
EXPLAINED_TEXTS, EXPLAINED_WORDS = 100, 200
SHAPLEY_TEXTS, SHAPLEY_WORDS = 20, 50
ATTACKED_TEXTS, TRANSFERS, ATTACKED_WORDS = 400, 100, 200


def explained_arms(arms: Arms) -> list[str]:
    return [arm for arm in ("none", "adapted") if arm in arms.names]


def faithfulness(arms: Arms, seed: int) -> dict[str, Any]:
    found = arms.materials
    rows = _openings(sample(found.tests["test"], EXPLAINED_TEXTS), EXPLAINED_WORDS)
    texts, rationales = [row.text for row in rows], {row.text: row.rationale for row in rows}
    short = [row.text for row in _openings(rows[:SHAPLEY_TEXTS], SHAPLEY_WORDS)]

    def measure(run: Run) -> dict[str, Any]:
        model = arms.trained(run).model
        predictor = LivePredictor(model)
        cases = cases_of(predictor, texts)
        lexicon = found.lexicon.lexicon if found.lexicon and run.arm != "none" else None
        listed = lexicon if isinstance(lexicon, WordList) else WordList()
        judged = {
            name: judge(explainer, cases, rationales)
            for name, explainer in explainers(model, listed).items()
        }
        for figures in judged.values():
            del figures["seconds"]  # They leave out the prediction, which some methods come with.
        return {
            "explainers": judged,
            "permutation_tvd": float(permutation_tvds(model, texts)[:, 1].mean()),
            "shapley_kl": shapley_divergences(cases_of(predictor, short)),
        }

    def saved(run: Run) -> dict[str, Any]:
        name = arms.name(run, "faithfulness", digest(code_digest(__name__), rows)[:8])
        return arms.saved(f"{TITLES[run.arm]}: faithfulness", name, lambda: measure(run))

    return {arm: saved(Run(arm, len(found.rows), seed)) for arm in explained_arms(arms)}


def adversarial_tests(arms: Arms, synonyms: Synonyms, seed: int) -> dict[str, list[Row]]:
    """Returns texts that synonyms turned against another model, and their originals."""
    found = arms.materials
    rows = _openings(sample(found.tests["test"], ATTACKED_TEXTS), ATTACKED_WORDS)
    random.Random(0).shuffle(rows)

    def search() -> list:
        trials = arms.trials(len(found.rows), seed)
        config = threat_config(trials.config)
        trials = replace(
            trials, name=f"{trials.name}-threat", config=config, start=Start(found.start.vectors)
        )
        threat = trials.train(NO_LIST, rounds=0).model
        return find_transfers(threat, rows, synonyms, TRANSFERS).pairs

    name = f"{found.name}-{seed}-attack-{digest(code_digest(__name__), rows)[:8]}"
    pairs = arms.saved("The search for adversarial texts", name, search)
    return {
        key: [Row(0, pair[side], pair[2]) for pair in pairs]
        for side, key in enumerate(("before_attack", "after_attack"))
        if pairs
    }


def _openings(rows: list[Row], words: int) -> list[Row]:
    """Leaves out texts with no word."""
    ends = split_texts([row.text for row in rows], words).ends.to_list()
    return [row._replace(text=row.text[: e[-1]]) for row, e in zip(rows, ends, strict=True) if e]
