import json
import os
import warnings
from types import SimpleNamespace

import pytest
from filelock import FileLock
from hypothesis import settings

from support import (
    REFERENCE,
    TINY,
    encoded,
    reviews,
    sana,
    set_flags,
    tiny_config,
    untrained,
    write_csv,
    write_cues,
)

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
warnings.simplefilter("ignore", FutureWarning)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """With the slow files first, the two test processes end together."""
    items.sort(
        key=lambda item: item.path.parent.name != "pipeline" and item.path.stem != "test_study"
    )


@pytest.fixture(scope="session")
def reference(tmp_path_factory, worker_id):
    """One real `sana train`, shared by every test process. Copy it before changing it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "reference"
    folder.mkdir(exist_ok=True)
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
    return SimpleNamespace(run=run, data=data, test=test, cues=cues, options=options, **printed)


@pytest.fixture(scope="session")
def trained():
    """A tiny model after its first fit, with its rows."""
    from sana.models.training import train_model

    config = tiny_config()
    model = untrained(config)
    train, validation = encoded(model, reviews(300)), encoded(model, reviews(100, seed=1))
    model, history = train_model(model, train, validation, config)
    return SimpleNamespace(model=model, history=history, train=train, validation=validation)


@pytest.fixture(scope="session")
def whole(trained):
    """That model with its n-gram path and calibration."""
    from sana.models.adaptation import adapt

    config = tiny_config(adaptation__rounds=0)
    return adapt(trained.model, trained.history, trained.train, trained.validation, config).model


@pytest.fixture(scope="session")
def exported(whole, tmp_path_factory):
    from sana.serving.export.saved_model import export_model

    folder = tmp_path_factory.mktemp("export")
    export_model(whole, folder)
    return folder
