import pytest
import tensorflow as tf
from tiny_checkpoints import write_checkpoint

import sana
from sana.serving.export.saved_model import export_model
from support import tiny_config, untrained


@pytest.fixture
def exported(tmp_path):
    """Its tokenizer is a resource too, which two loads must not share."""
    checkpoint = str(write_checkpoint(tmp_path / "encoder", "xlm-roberta"))
    model = untrained(tiny_config(model__encoder="bert", model__pretrained=checkpoint))
    export_model(model, tmp_path / "export")
    return tmp_path / "export"


def test_loading_again_frees_the_tables_of_dropped_models_and_no_others(exported):
    kept, dropped = sana.load(exported), sana.load(exported)
    before, tables = kept.predict(["a good film"]), dropped._load.tables
    assert tables
    del dropped
    sana.load(exported)
    for table in tables:
        with pytest.raises(tf.errors.NotFoundError):
            tf.raw_ops.DestroyResourceOp(resource=table, ignore_lookup_error=False)
    assert kept.predict(["a good film"]) == before
    for table in kept._load.tables:  # These are still there to destroy.
        tf.raw_ops.DestroyResourceOp(resource=table, ignore_lookup_error=False)
