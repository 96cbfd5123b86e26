"""The comparisons. Each yields tables: a title, and each row's cells by column."""

import functools
from collections.abc import Iterator

import numpy as np
import ours
import unlabelled
from paper.peer_process import peer_explainer
from sides import Sides

import sana
from sana.studies.explaining.explainers import evidence as own_evidence

Tables = Iterator[tuple[str, dict[str, dict]]]
FEW_SETS = ["agnews", "dbpedia", "20ng-all", "phrasebank", "offensive", "banking77", "sst2"]
SETFIT_SETS = ["sst2", "phrasebank", "offensive"]
WHOLE_SETS = ["sst2", "20ng-all", "banking77", "imdb", "yelp-hat"]
SPEED_SETS = ["agnews", "phrasebank"]


def few(sides: Sides) -> Tables:
    def measure(name: str, size: int, seed: int) -> dict:
        key, problem = f"{name}-{size}-a-class-{seed}", sides.samples.few(name, size, seed)
        peer, own = (
            sides.script(key, problem)["f1"],
            sides.ours(key, ours.score, problem, seed=seed),
        )
        return {"Script": peer, "`default`": own["f1"], "Lead": own["f1"] - peer}

    seeds, tables = range(sides.options.seeds), {8: {}, 64: {}}
    for name in sides.options.sets or FEW_SETS:
        for size, rows in tables.items():
            rows[name] = _mean([measure(name, size, seed) for seed in seeds])
    for size, rows in tables.items():
        yield f"Macro F1, {size} a class, {len(seeds)} seed(s)", _with_mean(rows)


def few_with_unlabelled(sides: Sides) -> Tables:
    return unlabelled.scores(sides, sides.options.sets or FEW_SETS)


def controls(sides: Sides) -> Tables:
    return unlabelled.controls(sides, sides.options.sets or FEW_SETS)


def setfit(sides: Sides) -> Tables:
    iterations, seeds = sides.options.setfit_iterations, range(sides.options.setfit_seeds)

    def measure(name: str, seed: int) -> dict:
        key, problem = f"{name}-64-a-class-{seed}", sides.samples.few(name, 64, seed)
        peer = sides.theirs(f"{key}-{iterations}-iterations", "setfit", problem, seed, iterations)
        own = sides.ours(key, ours.score, problem, preset="accurate", seed=seed, fresh=True)
        return {
            "SetFit": peer["f1"],
            "`accurate`": own["f1"],
            "SetFit, seconds": peer["seconds"],
            "`accurate`, seconds": own["seconds"],
        }

    names = sides.options.sets or SETFIT_SETS
    rows = {name: _mean([measure(name, seed) for seed in seeds]) for name in names}
    yield f"Macro F1, 64 a class, {len(seeds)} seed(s), {iterations} iterations", _with_mean(rows)


def all_rows(sides: Sides) -> Tables:
    for preset in sides.options.presets:
        rows = {}
        for name in sides.options.sets or WHOLE_SETS:
            problem = sides.samples.whole(name)
            own = sides.ours(f"{name}-all-rows", ours.score, problem, preset=preset, fresh=True)
            rows[name] = {"Rows": len(problem.texts), "Accuracy": own["accuracy"]}
            rows[name]["Seconds to fit"] = own["seconds"]
        yield f"All rows, `{preset}`", rows


def evidence(sides: Sides) -> Tables:
    options, problem = sides.options, sides.samples.whole("yelp-hat")
    highlighted = [row for row in sides.samples.rows("yelp-hat", "test") if row["rationale"]]

    @functools.cache
    def fitted() -> sana.Classifier:
        return sides.classifier().fit(problem.texts, problem.labels)

    def own(texts: int) -> dict:
        work = lambda: ours.explanations(fitted(), own_evidence, highlighted[:texts])  # noqa: E731
        return sides.saved(f"sana-evidence-{texts}-texts", work)

    def lime() -> dict:
        with peer_explainer(options.peer_python, "LIME", options.lime_samples) as explainer:
            return ours.explanations(fitted(), explainer, highlighted[: options.lime_texts])

    lime_name = f"sana-lime-{options.lime_texts}-texts-{options.lime_samples}-samples"
    found = {"Evidence": own(options.texts)}
    if options.peer_python:
        found["Evidence, on LIME's texts"] = own(options.lime_texts)
        found[f"LIME, {options.lime_samples:,} samples"] = sides.saved(lime_name, lime)
    rows = {
        method: {
            "Texts": figures["texts"],
            "Average precision against people": f"{figures['precision']:.3f}",
            "Fall in probability without the top tenth": f"{figures['fall']:.3f}",
        }
        for method, figures in found.items()
    }
    yield "yelp-hat", rows


def speed(sides: Sides) -> Tables:
    fits, batches, accuracies = {}, {}, {}
    for name in sides.options.sets or SPEED_SETS:
        key, problem = f"{name}-speed", sides.samples.pool(name)
        script = sides.theirs(key, "script", problem, fresh=True)
        own = sides.ours(key, ours.speed, problem, sides.samples.word_list(name), fresh=True)
        fasttext, model2vec = (sides.theirs(key, p, problem) for p in ("fasttext", "model2vec"))
        fast = sides.ours(key, ours.speed, problem, {}, preset="fast")
        fits[f"{name}, {len(problem.texts):,} rows"] = {
            "The script": script["seconds"],
            "`default`": _beside(own["seconds"], script["seconds"], ".1f"),
            **{
                f"Refit, list {change}": _beside(own[change], own["seconds"], ".1f")
                for change in ("added", "edited")
                if change in own
            },
        }
        batches[name] = {
            "sentence-transformers": round(script["rate"]),
            "`default`": _beside(own["rate"], script["rate"]),
            "fastText": round(fasttext["rate"]),
            "model2vec": _beside(model2vec["rate"], fasttext["rate"]),
            "`fast`": _beside(fast["rate"], fasttext["rate"]),
        }
        every = {"Frozen + LR": script, "`default`": own, "fastText": fasttext}
        every |= {"model2vec": model2vec, "`fast`": fast}
        accuracies[name] = {side: found["accuracy"] for side, found in every.items()}
    yield "Seconds to fit", fits
    yield "Texts a second", batches
    yield "Accuracy of the timed models", accuracies


def _beside(value: float, baseline: float, form: str = ",.0f") -> str:
    return f"{value:{form}} ({value / baseline:.2f}×)"


def _mean(rows: list[dict]) -> dict:
    return {column: float(np.mean([row[column] for row in rows])) for column in rows[0]}


def _with_mean(rows: dict[str, dict]) -> dict[str, dict]:
    return rows | {"Mean": _mean(list(rows.values()))}
