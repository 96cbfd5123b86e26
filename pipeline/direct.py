"""Runs the steps one after another in this process, without TFX, Beam or a cache of steps.

An interrupted training resumes from its checkpoints, and a frozen encoder's states are kept.
"""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from sana.core import events
from sana.core.memory import return_memory
from sana.core.run_folder import RunFolder
from sana.corpus.dataset import Dataset
from sana.corpus.renaming import Renaming
from sana.corpus.sources import saved_splits
from sana.pipeline.job import Job
from sana.steps.annotating import ChosenList, annotate_rows
from sana.steps.fitting import adapt_model, rounds_report, write_model_folder
from sana.steps.judging import (
    Exported,
    judge,
    recorded_metrics,
    score_test_rows,
    write_training_report,
)
from sana.steps.publishing import Trained, publish_model
from sana.steps.starting import keep_earlier, keep_vectors, read_start
from sana.steps.validating import drift_from_published
from sana.training.path import Annotated, fit
from sana.training.workspace import Workspace


def run_direct(job: Job) -> dict[str, Any]:
    """Returns the fields of a TrainResult."""
    return _DirectRun(job).run()


class _DirectRun:
    def __init__(self, job: Job):
        self._job, self._run = job, RunFolder(str(job.run_dir))
        self._workspace = Workspace(job.run_dir)
        self._states: dict[str, str] = {}

    def run(self) -> dict[str, Any]:
        job, config, test = self._job, self._job.config, None
        splits = self._splits("train")
        data = splits["train"]
        with self._step("DataValidator"):
            renaming = Renaming(config.data.renamed)
            for warning in drift_from_published(self._run, data, config.has_pairs, renaming):
                events.warn(warning)
        base = self._base(data)
        with self._step("LexiconAnnotator"):
            if job.lexicon is None:
                chosen = ChosenList.inherited(self._folder("base"))
            else:
                chosen = ChosenList.given(job.lexicon, job.read, data, config)
            held = splits.get("eval")
            annotated = annotate_rows(chosen, data, held, config, base, self._workspace)
            coverage = chosen.coverage(annotated.coverage)
        rounds = self._train(annotated, base)
        return_memory()

        model = Exported(self._folder("model"))
        with self._step("Judge"):
            judged = judge(model, annotated)
            confusion = Counter((answer.true, answer.predicted) for answer in judged)
            validation = recorded_metrics(confusion, config.has_pairs)
        if job.test:
            with self._step("Scorer"):
                test = score_test_rows(model, self._splits("test")["test"])
        with self._step("Reporter"):
            write_training_report(model, annotated, judged, rounds, test, self._folder("report"))
        with self._step("Publisher"):
            recipe = chosen.recipe_with(annotated.word_list)
            trained = Trained(
                data=data,
                recipe=replace(recipe, reading=job.read, options=job.options),
                model=self._folder("model"),
                rounds=rounds,
                judged=judged,
                validation=validation,
                report=self._folder("report"),
            )
            published = publish_model(self._run, trained, job.force)
        shutil.rmtree(self._run.checkpoints, ignore_errors=True)
        del rounds["config"]
        return published | rounds | {"test": test, "lexicon": coverage, "steps": self._states}

    def _base(self, data: Dataset) -> Path | None:
        job, base = self._job, self._folder("base")
        if job.vectors:
            with self._step("VectorLoader"):
                keep_vectors(Path(job.vectors), data, job.config, base)
        elif job.earlier:
            with self._step("RunLoader"):
                keep_earlier(RunFolder(job.earlier), base)
        return base if job.vectors or job.earlier else None

    def _train(self, annotated: Annotated, base: Path | None) -> dict[str, Any]:
        """Writes the model's folder, and returns the report of its rounds."""
        config = self._job.config
        with self._step("Trainer"):
            first = fit(annotated, config, read_start(base), self._workspace)
        with self._step("CounterfactualAdapter"):
            adapted = adapt_model(annotated, first, config, self._workspace)
            write_model_folder(self._folder("model"), adapted, config.export)
        return rounds_report(adapted.history, config)

    def _splits(self, role: str) -> dict[str, Dataset]:
        return saved_splits(self._run.sources / self._job.digests[role])

    def _folder(self, name: str) -> Path:
        """Returns a folder for a step's output, in the one that preflight clears."""
        (folder := self._run.sources / name).mkdir(exist_ok=True)
        return folder

    @contextmanager
    def _step(self, name: str) -> Iterator[None]:
        events.step(name, "running")
        yield
        self._states[name] = "done"
        events.step(name, "done")
