import json
import os
import sys
import warnings
from types import SimpleNamespace

import pytest
from filelock import FileLock
from hypothesis import settings

from support import (
    REFERENCE,
    SIGNED,
    TEXTS,
    TINY,
    annotated,
    reviews,
    sana,
    set_flags,
    tickets,
    tiny_config,
    write_csv,
    write_cues,
    write_topic_cues,
)

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
# So that every processor gives the same results. test_bfloat16.py turns it on.
os.environ["SANA_BFLOAT16"] = "0"
warnings.simplefilter("ignore", FutureWarning)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """With the slow files first, the two test processes end together."""
    items.sort(
        key=lambda item: item.path.parent.name != "pipeline" and item.path.stem != "test_study"
    )


@pytest.fixture(scope="session", autouse=True)
def no_arguments():
    """TFX parses the process's arguments, and takes pytest's -v for its own --verbosity."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", sys.argv[:1])
        yield


def shared_folder(factory, worker_id, name):
    base = factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / name
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture(scope="session")
def reference(tmp_path_factory, worker_id):
    """One real `sana train` through TFX, shared by every test process. Copy it before changing it.

    It has two classes, held-out rows and the paper's rule.
    """
    folder = shared_folder(tmp_path_factory, worker_id, "reference")
    data, test, cues = folder / "train.csv", folder / "test.csv", folder / "cues.txt"
    options = [data, "--test", test, "--lexicon", cues, *set_flags(TINY | REFERENCE)]
    run, output = folder / "my run é", folder / "output.json"
    with FileLock(folder / "lock"):
        if not output.exists():
            write_csv(data, reviews(1200))
            write_csv(test, reviews(100, seed=1))
            write_cues(cues)
            done = sana("train", *options, "--out", run)
            output.write_text(json.dumps({"stdout": done.stdout, "stderr": done.stderr}))
    printed = json.loads(output.read_text())
    paths = {"run": run, "data": data, "test": test, "cues": cues}
    return SimpleNamespace(
        **paths, options=options, settings=TINY | REFERENCE, texts=TEXTS, **printed
    )


@pytest.fixture(scope="session")
def signed(tmp_path_factory, worker_id):
    """Another shared run, with five unequal classes, cross-validation and the default rule.

    The direct runner trains it from DataFrames. Its `options` give the same rows as files.
    """
    import pandas as pd

    from sana import train

    folder = shared_folder(tmp_path_factory, worker_id, "signed")
    data, test, cues = folder / "train.csv", folder / "test.csv", folder / "cues.txt"
    run, output, settings = folder / "run", folder / "output.json", TINY | SIGNED
    rows, test_rows = tickets(300), tickets(50, seed=1)
    with FileLock(folder / "lock"):
        if not output.exists():
            write_csv(data, rows)
            write_csv(test, test_rows)
            write_topic_cues(cues)
            frame, test_frame = (
                pd.DataFrame(part, range(len(part), 0, -1), ["text", "label"])
                for part in (rows, test_rows)
            )
            result = train(
                frame, run, test=test_frame, lexicon=cues, settings=settings, runner="direct"
            )
            output.write_text(json.dumps(vars(result), default=str))
    return SimpleNamespace(
        run=run,
        data=data,
        test=test,
        cues=cues,
        rows=rows,
        options=[data, "--test", test, "--lexicon", cues, *set_flags(settings)],
        settings=settings,
        texts=[*TEXTS, *(text for text, _ in test_rows)],
        result=json.loads(output.read_text()),
    )


@pytest.fixture
def store(tmp_path):
    from object_store import object_store

    with object_store(tmp_path / "store") as opened:
        yield opened


@pytest.fixture(params=["paper", "signed"])
def either_run(request):
    """The shared run of each rule."""
    return request.getfixturevalue("reference" if request.param == "paper" else "signed")


@pytest.fixture(scope="session")
def trained():
    """A tiny model after its first fit, with its annotated rows."""
    from sana.training.path import fit

    rows = annotated(reviews(300), tiny_config(), validation=reviews(100, seed=1))
    fitted = fit(rows, tiny_config())
    return SimpleNamespace(model=fitted.model, history=fitted.history, fitted=fitted, rows=rows)


@pytest.fixture(scope="session")
def whole(trained):
    """That model, which has its n-gram path and calibration."""
    return trained.model


@pytest.fixture(scope="session")
def exported(whole, tmp_path_factory):
    from sana.serving.export.saved_model import export_model

    folder = tmp_path_factory.mktemp("export")
    export_model(whole, folder)
    return folder
