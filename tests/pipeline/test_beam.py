"""Our own Beam transforms. `SANA_TEST_BEAM_ARGS` repeats the last test on another runner."""

import os
import shlex
import subprocess
from functools import partial

import pytest
from dask_cluster import dask_cluster
from tiny_checkpoints import write_checkpoint

import sana
from sana.components import beam_workers
from sana.components.beam_workers import BeamWorkers
from sana.core.settings import resolve_config
from sana.training.frozen import state_cache
from support import CUES, TEXTS, reviews, run_job, use_small_shards, write_csv

SEVERAL = "--direct_running_mode=multi_processing --direct_num_workers=2"


def test_results_come_in_order_and_nothing_is_left(tmp_path):
    options = ["--direct_running_mode=multi_threading", "--direct_num_workers=3"]
    workers = BeamWorkers(options, str(tmp_path))
    assert workers.map("Powers", partial(pow, 2), range(20)) == [2**n for n in range(20)]
    with pytest.raises(sana.SanaError, match=r"^[^\n]*nonsense[^\n]*$"):
        workers.map("Presets", resolve_config, ["fast", "nonsense"])
    with pytest.raises(Exception, match="invalid literal"):
        workers.map("Numbers", int, ["1", "one"])
    assert not list(tmp_path.iterdir())


@pytest.fixture(params=["processes", "dask"])
def engine(request):
    if request.param == "processes":
        yield os.getenv("SANA_TEST_BEAM_ARGS", SEVERAL)
        return
    with dask_cluster() as options:
        yield f"{options} {SEVERAL}"


def test_several_workers_give_the_direct_runners_model(engine, tmp_path, monkeypatch):
    use_small_shards(monkeypatch)
    names, runners, pipeline = set(), {}, beam_workers.beam.Pipeline.run

    def recording(self, *arguments, **options):
        names.update(self.applied_labels)
        runners.update((label, type(self.runner).__name__) for label in self.applied_labels)
        return pipeline(self, *arguments, **options)

    def starting(self, command, *arguments, **options):
        commands.append(str(command))
        popen(self, command, *arguments, **options)

    commands, popen = [], subprocess.Popen.__init__
    monkeypatch.setattr(beam_workers.beam.Pipeline, "run", recording)
    monkeypatch.setattr(subprocess.Popen, "__init__", starting)
    data, cues = write_csv(tmp_path / "train.csv", reviews(120)), tmp_path / "cues.csv"
    write_csv(cues, [(cue, name) for name in CUES for cue in CUES[name]], ("word", "class"))
    settings = {
        "model.pretrained": str(write_checkpoint(tmp_path / "bert", "bert")),
        "data.folds": 1,
        "training.epochs": 2,
        "adaptation.rule": "paper",
        "adaptation.rounds": 1,
        "adaptation.epochs": 1,
        "adaptation.keep": "last",
    }
    found = []
    for runner, options in {"direct": "", "tfx": engine}.items():
        state_cache._recent.clear()
        settings["runtime.beam_args"] = shlex.split(options)
        result = run_job(
            data, tmp_path / runner, runner, lexicon=cues, settings=settings, force=True
        )
        found.append((sana.load(tmp_path / runner).predict(TEXTS), result["lexicon"]))
    assert found[0] == found[1]
    assert {"Ingest", "Encode"} <= names
    if "Dask" in engine:
        assert {runners[name] for name in ("Ingest", "Annotate", "Encode")} == {"DaskRunner"}
    if engine == SEVERAL:
        assert "Annotate" in names  # Its shards are Transform's files, one from each worker.
        # Two workers for each of those, and for StatisticsGen, Transform and Evaluator.
        assert sum("sdk_worker_main" in command for command in commands) >= 12
        assert not any("sdist" in command for command in commands)
